/*
 * Tracing data is a copy of parts of tracefs. All that matters here is the name and the number at
 * the top of each tracepoint's `format` file.
 */
#include "base/io/lines.h"
#include "base/text.h"
#include "parser/perfdata/header/header.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

static void read_format(struct perf_header *header, const char *system, struct span format)
{
    char top[512] = {0};
    size_t size = MIN(format.size, sizeof top - 1);
    memcpy(top, format.bytes, size);

    struct lines lines = {.rest = top, .end = top + size};
    const char *name = lines_next(&lines);
    const char *id = lines_next(&lines);
    if (!name || !id || !text_starts(name, "name: ") || !text_starts(id, "ID: "))
        return;
    u64 config = strtoull(id + strlen("ID: "), NULL, 10);
    table_entry(&header->tracepoints, &config)->name =
        arena_printf(&header->arena, "%.255s:%s", system, name + strlen("name: "));
}

static void read_system(struct perf_header *header, const char *system, struct cursor *data)
{
    for (u32 left = cursor_u32(data); left && !data->overrun; left--)
        read_format(header, system, cursor_bytes(data, cursor_u64(data)));
}

void perf_header_read_tracing_data(struct perf_header *header, struct cursor *data)
{
    struct span magic = cursor_bytes(data, strlen(TRACING_MAGIC));
    if (data->overrun || memcmp(magic.bytes, TRACING_MAGIC, magic.size) != 0) {
        cursor_fail(data);
        return;
    }
    cursor_string(data); /* version */
    data->swap = (cursor_u8(data) != 0) != HOST_IS_BIG_ENDIAN;
    cursor_skip(data, sizeof(u8) + sizeof(u32)); /* the sizes of a long and of a page */

    for (int i = 0; i < 2; i++) { /* header_page and header_event */
        cursor_string(data);
        cursor_skip(data, cursor_u64(data));
    }
    read_system(header, "ftrace", data);
    for (u32 left = cursor_u32(data); left && !data->overrun; left--)
        read_system(header, cursor_string(data), data);
}
