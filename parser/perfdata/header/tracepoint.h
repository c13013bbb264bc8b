/*
 * The format of a tracepoint, kprobe or uprobe: the fields in the RAW part of its samples. It is
 * always read from the recording, since the kernel that converts may lay the fields out otherwise.
 *
 * libtraceevent is not used, because it crashes or hangs on some corrupt formats.
 */
#pragma once

#include "base/containers/arena.h"

enum field_kind {
    FIELD_NUMBER,
    FIELD_POINTER,
    FIELD_TEXT,
    FIELD_BYTES, /* an array of anything but characters */
};

enum field_storage {
    STORED_IN_PLACE,
    STORED_AT_OFFSET,          /* __data_loc: the field holds the size and offset of the data */
    STORED_AT_RELATIVE_OFFSET, /* __rel_loc: that offset counts from the end of the field */
};

struct tracepoint_field {
    const char *name;
    u32 offset, size;
    enum field_kind kind;
    enum field_storage storage;
    u32 bits; /* of a number; fewer than its size for an `int` argument of a system call */
    bool is_signed;
};

struct perf_tracepoint {
    u64 config;
    const char *name; /* "sched:sched_switch" */
    const struct tracepoint_field *fields;
    size_t field_count;
};

/*
 * Reads the text of a tracefs `format` file, and leaves out any field that it cannot understand.
 * The arena owns the result. Returns false if the text has no name or ID.
 */
bool tracepoint_parse(struct perf_tracepoint *tracepoint, const char *system, struct span format,
                      struct arena *arena);

/* NULL if there is no such field. `tracepoint` may be NULL. */
const struct tracepoint_field *tracepoint_field(const struct perf_tracepoint *tracepoint,
                                                const char *name);

/*
 * The next two return false if `field` is NULL, or if `raw` is too short for it. A signed number is
 * extended to 64 bits.
 */
bool field_read_number(const struct tracepoint_field *field, struct span raw, bool swap,
                       u64 *number);

/* Text ends before its first NUL. */
bool field_read_bytes(const struct tracepoint_field *field, struct span raw, bool swap,
                      struct span *bytes);
