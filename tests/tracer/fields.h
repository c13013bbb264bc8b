/* Appends the fields of perf's records to a buffer in memory. */
#pragma once

#include "base/io/out.h"

#include <linux/perf_event.h>

static inline void put_u32s(struct out *out, u32 first, u32 second)
{
    out_bytes(out, (u32[]){first, second}, 8);
}

static inline void put_u64(struct out *out, u64 value)
{
    out_bytes(out, &value, 8);
}

/* With at least one NUL. */
static inline void put_padded(struct out *out, const char *text, size_t multiple)
{
    out_text(out, text);
    out_repeat(out, 0, multiple - strlen(text) % multiple);
}

/* Returns what end_record() needs. */
static inline size_t begin_record(struct out *out, u32 type, u16 misc)
{
    struct perf_event_header header = {.type = type, .misc = misc};
    out_bytes(out, &header, sizeof header);
    return out->size - sizeof header;
}

static inline void end_record(struct out *out, size_t start)
{
    u16 size = out->size - start;
    memcpy(out->bytes + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}
