#include "symbolize/jit/lines.h"

#include "base/containers/radix_sort.h"
#include "base/containers/vec.h"
#include "base/text.h"

#define SAME_FILE_AS_BEFORE "\xff"
#define RECORD_ALIGNMENT 8

typedef VEC(struct jit_line) line_list;

static bool is_printable(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if ((u8)text[i] < ' ')
            return false;
    }
    return true;
}

/*
 * Returns whether the whole record was valid. If `known_file` is given, every file name is assumed
 * to have its length, and it replaces the names that are garbage.
 */
static bool read_entries(line_list *lines, struct cursor body, const struct jit_line_source *source,
                         const char *known_file)
{
    const char *file = "";
    size_t known_size = known_file ? strlen(known_file) : 0;
    bool is_valid = true;
    u64 start = cursor_u64(&body);
    lines->count = 0;
    for (u64 left = cursor_u64(&body); left; left--) {
        u64 offset = cursor_u64(&body) - source->bias - start;
        i32 line = (i32)cursor_u32(&body);
        cursor_u32(&body); /* the discriminator, or the column */
        const char *name = known_file ? (const char *)cursor_bytes(&body, known_size + 1).bytes
                                      : cursor_string(&body);
        if (body.overrun || (known_file && name[known_size]))
            return false;
        if (known_file && !is_printable(name, known_size))
            name = known_file;
        is_valid &= offset <= source->code_size && is_printable(name, strlen(name));
        file = text_equal(name, SAME_FILE_AS_BEFORE) ? file : name;
        vec_push(
            lines,
            {.offset = offset, .file = *file ? file : NULL, .line = *file && line > 0 ? line : 0});
    }
    return is_valid && body.left < RECORD_ALIGNMENT;
}

/*
 * The V8 of node 20 writes freed memory, which can include NULs, in place of the name of a user's
 * script. The length is right, though, and the function's name ends in " SCRIPT:LINE:COLUMN". The
 * script's path can contain spaces too, so we try starting after each space.
 */
static bool recover_v8_entries(line_list *lines, struct cursor body,
                               const struct jit_line_source *source, struct arena *arena)
{
    char *name = arena_strdup(arena, source->function_name);
    for (int i = 0; i < 2; i++) {
        char *colon = strrchr(name, ':');
        if (!colon || !text_is_digits(colon + 1))
            return false;
        *colon = '\0';
    }
    for (const char *space = name; (space = strchr(space, ' '));) {
        if (read_entries(lines, body, source, ++space))
            return true;
    }
    return false;
}

struct jit_lines jit_lines_read(struct cursor body, const struct jit_line_source *source,
                                struct arena *arena)
{
    line_list lines = {0};
    struct jit_lines result = {0};
    bool is_usable = read_entries(&lines, body, source, NULL) || !source->is_from_v8 ||
                     recover_v8_entries(&lines, body, source, arena);
    if (is_usable && lines.count) {
        vec_sort_by_leading_u64(&lines);
        result.items = arena_copy(arena, lines.items, lines.count * sizeof *lines.items);
        result.count = lines.count;
    }
    vec_deinit(&lines);
    return result;
}

const struct jit_line *jit_lines_find(struct jit_lines lines, u64 offset)
{
    size_t count = count_up_to(lines.items, lines.count, sizeof *lines.items, offset);
    return count ? &lines.items[count - 1] : NULL;
}
