/* Tracing data is a copy of parts of tracefs. Only the `format` file of each tracepoint is used. */
#include "parser/perfdata/header/header.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

static void read_format(struct perf_header *header, const char *system, struct span format)
{
    struct perf_tracepoint tracepoint;
    if (format.size && tracepoint_parse(&tracepoint, system, format, &header->arena))
        *table_entry(&header->tracepoints, &tracepoint.config) = tracepoint;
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
