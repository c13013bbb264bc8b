/*
 * Callbacks that receive a trace while it is decoded, instead of a profile being built from it. The
 * strings are valid only during the call.
 */
#pragma once

#include "base/base.h"

struct trace_line {
    u64 time; /* in the recording's nanoseconds, or 0 */
    u64 runtime_addr;
    i32 tid;
    size_t depth;            /* how many callers are known */
    const char *function;    /* not escaped, like all text from a recording */
    const char *instruction; /* its disassembly; NULL for the `call` callback */
};

/* Exactly one callback is set. It returns false to stop the decoding. */
struct trace_sink {
    void *context;
    bool (*packet)(void *context, u64 offset, const char *text);
    bool (*instruction)(void *context, const struct trace_line *line);
    bool (*call)(void *context, const struct trace_line *line);
};
