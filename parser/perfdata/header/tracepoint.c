#include "parser/perfdata/header/tracepoint.h"

#include "base/containers/vec.h"
#include "base/cursor.h"
#include "base/io/lines.h"
#include "base/text.h"

#include <ctype.h>

/* The elements of an array this short are fields too, such as the `args0` of a system call. */
#define SPLIT_ARRAY_LIMIT 8
#define FIELD_LIMIT 1024

typedef VEC(struct tracepoint_field) field_list;

static bool is_integer_size(u64 size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Reads the number in "offset:8;". */
static bool read_attribute(const char *text, const char *name, u32 *value)
{
    const char *found = strstr(text, name);
    char *end;
    u64 number = found ? strtoull(found + strlen(name), &end, 10) : 0;
    *value = number;
    return found && *end == ';' && number <= UINT16_MAX;
}

/* The kernel declares these addresses of code as unsigned long. */
static bool is_code_address(const char *name)
{
    return text_starts(name, "__probe_") || text_equal(name, "call_site") ||
           text_equal(name, "ip") || text_equal(name, "parent_ip");
}

static void classify_number(struct tracepoint_field *field, const char *type)
{
    field->kind = strchr(type, '*') || is_code_address(field->name) ? FIELD_POINTER : FIELD_NUMBER;
    field->bits = 8 * field->size;
    field->is_signed &= field->kind == FIELD_NUMBER;
    /* Every argument of a system call is recorded as an unsigned long, whatever its type. */
    if (field->size == sizeof(u64) && (text_equal(type, "int") || text_equal(type, "pid_t"))) {
        field->bits = 32;
        field->is_signed = true;
    }
}

static void add_elements(field_list *fields, struct tracepoint_field array, const char *type,
                         u64 count, struct arena *arena)
{
    for (u32 i = 0; i < count; i++) {
        struct tracepoint_field element = array;
        element.name = arena_printf(arena, "%s%" PRIu32, array.name, i);
        element.size = array.size / count;
        element.offset += i * element.size;
        classify_number(&element, type);
        vec_push(fields, element);
    }
}

/* `line` is such as "char comm[16];\toffset:8;\tsize:16;\tsigned:0;", and is cut up in place. */
static void add_field(field_list *fields, char *line, struct arena *arena)
{
    struct tracepoint_field field = {0};
    char *end = strchr(line, ';');
    if (!end || !read_attribute(end, "offset:", &field.offset) ||
        !read_attribute(end, "size:", &field.size))
        return;
    field.is_signed = strstr(end, "signed:1") != NULL;
    *end = '\0';

    char *bracket = end > line && end[-1] == ']' ? strrchr(line, '[') : NULL;
    u64 count = bracket ? strtoull(bracket + 1, NULL, 10) : 0;
    char *name = end = bracket ? bracket : end;
    while (name > line && (isalnum((u8)name[-1]) || name[-1] == '_'))
        name--;
    if (name == end)
        return;
    field.name = arena_copy(arena, name, end - name);
    while (name > line && name[-1] == ' ')
        name--;
    *name = '\0';

    const char *type = line + strspn(line, " ");
    field.storage = text_starts(type, "__data_loc")  ? STORED_AT_OFFSET
                    : text_starts(type, "__rel_loc") ? STORED_AT_RELATIVE_OFFSET
                                                     : STORED_IN_PLACE;
    bool is_text = strstr(type, "char") && !strstr(type, "unsigned") && !strchr(type, '*');
    if (!bracket && !field.storage && is_integer_size(field.size)) {
        classify_number(&field, type);
        vec_push(fields, field);
    } else if (!field.storage || field.size == sizeof(u32)) {
        field.kind = is_text ? FIELD_TEXT : FIELD_BYTES;
        vec_push(fields, field);
    }
    if (!is_text && count && count <= SPLIT_ARRAY_LIMIT && field.size > count &&
        field.size % count == 0 && is_integer_size(field.size / count) && !field.storage)
        add_elements(fields, field, type, count, arena);
}

bool tracepoint_parse(struct perf_tracepoint *tracepoint, const char *system, struct span format,
                      struct arena *arena)
{
    char *text = mem_alloc(format.size + 1, 1);
    memcpy(text, format.bytes, format.size);
    struct lines lines = {text, .end = text + format.size};
    const char *name = lines_next(&lines), *id = lines_next(&lines);
    bool is_valid = name && id && text_starts(name, "name: ") && text_starts(id, "ID: ");

    field_list fields = {0};
    for (char *line; is_valid && fields.count < FIELD_LIMIT && (line = lines_next(&lines));) {
        if (text_starts(line, "field:"))
            add_field(&fields, line + strlen("field:"), arena);
    }
    if (is_valid) {
        struct tracepoint_field *kept = arena_alloc(arena, fields.count * sizeof *kept);
        for (size_t i = 0; i < fields.count; i++)
            kept[i] = fields.items[i];
        *tracepoint = (struct perf_tracepoint){
            .config = strtoull(id + strlen("ID: "), NULL, 10),
            .name = arena_printf(arena, "%.255s:%.255s", system, name + strlen("name: ")),
            .fields = kept,
            .field_count = fields.count,
        };
    }
    vec_deinit(&fields);
    free(text);
    return is_valid;
}

const struct tracepoint_field *tracepoint_field(const struct perf_tracepoint *tracepoint,
                                                const char *name)
{
    for (size_t i = 0; tracepoint && i < tracepoint->field_count; i++) {
        if (text_equal(tracepoint->fields[i].name, name))
            return &tracepoint->fields[i];
    }
    return NULL;
}

bool field_read_number(const struct tracepoint_field *field, struct span raw, bool swap,
                       u64 *number)
{
    if (!field || field->kind > FIELD_POINTER)
        return false;
    struct cursor cursor = cursor_over(raw, swap);
    cursor_skip(&cursor, field->offset);
    u64 value = field->size == sizeof(u64)   ? cursor_u64(&cursor)
                : field->size == sizeof(u32) ? cursor_u32(&cursor)
                : field->size == sizeof(u16) ? cursor_u16(&cursor)
                                             : cursor_u8(&cursor);
    unsigned unused = 64 - field->bits;
    *number = field->is_signed ? (u64)((i64)(value << unused) >> unused) : value;
    return !cursor.overrun;
}

bool field_read_bytes(const struct tracepoint_field *field, struct span raw, bool swap,
                      struct span *bytes)
{
    if (!field)
        return false;
    struct cursor cursor = cursor_over(raw, swap);
    cursor_skip(&cursor, field->offset);
    u64 size = field->size ? field->size : cursor.left; /* an array without a size is the last */
    if (field->storage) {
        u32 location = cursor_u32(&cursor);
        if (field->storage == STORED_AT_OFFSET && !cursor.overrun)
            cursor = cursor_over(raw, swap);
        cursor_skip(&cursor, location & UINT16_MAX);
        size = location >> 16;
    }
    *bytes = cursor_bytes(&cursor, size);
    if (field->kind == FIELD_TEXT && bytes->size)
        bytes->size = strnlen((const char *)bytes->bytes, bytes->size);
    return !cursor.overrun;
}
