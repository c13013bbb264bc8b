/* What a profile remembers of each input besides its samples: its origin, and its flaws. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct input_damage {
    const char *file;
    const char *cause;
    u64 offset;
    u64 skipped;  /* bytes that were there but not used */
    u64 line;     /* in text, instead of those two */
    bool stopped; /* nothing after it in that file was read */
};

struct search_step {
    const char *path, *outcome;
};

/* How the search for an object's names went. */
struct object_report {
    u32 object;
    const char *symbols_from; /* or NULL */
    const char *caveat;       /* or NULL */
    const struct search_step *steps;
    size_t step_count;
};

/* The strings are in `arena`, and NULL where the input does not say. */
struct input {
    const char *name;
    const char *format;    /* "perf.data", "folded" or "pprof" */
    const char *container; /* of a recording: "file", "pipe" or "directory" */
    bool compressed, big_endian;
    bool counts_only;        /* `perf stat record` made it */
    bool two_counts_assumed; /* of folded text, whose names might instead all end in numbers */

    const char *perf_version, *command_line, *hostname, *os_release, *arch, *cpu_model;
    u32 cpus;
    u64 started;  /* in nanoseconds since 1970, or 0 */
    u64 duration; /* from the first sample to the last, in nanoseconds */

    u64 samples, lost, throttles;
    u64 unknown_records, unknown_features;
    bool maps_incomplete;
    bool has_timeless_totals;
    const char *aux_kind; /* of trace data that was not decoded */
    u64 aux_bytes;

    VEC(struct input_damage) damage;
    u64 unlisted_damage;
    VEC(struct object_report) reports;
    struct arena arena;
};

void input_deinit(struct input *input);

/* A copy in the input's arena, or NULL for NULL. */
const char *input_keep(struct input *input, const char *text);
