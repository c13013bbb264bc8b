/* Hears a trace as it is decoded, in place of a profile of it. Texts last for the call only. */
#pragma once

#include "base/base.h"

struct trace_line {
    u64 time; /* in the recording's nanoseconds, or 0 */
    u64 runtime_addr;
    i32 tid;
    size_t depth;            /* how many callers are known */
    const char *function;    /* as it came, like any text from a recording */
    const char *instruction; /* NULL in a call */
};

/* Just one of the calls is set. It returns false once it has heard enough. */
struct trace_sink {
    void *context;
    bool (*packet)(void *context, u64 offset, const char *text);
    bool (*instruction)(void *context, const struct trace_line *line);
    bool (*call)(void *context, const struct trace_line *line);
};
