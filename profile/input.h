/* What a profile remembers of each input besides its samples: its origin, and its flaws. */
#pragma once

#include "base/cause.h"
#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "profile/label.h"
#include "profile/sampling.h"

/* What the inputs of one format can hold. Each loader defines its own. */
struct input_format {
    const char *name;
    bool is_recording;  /* it has addresses, which were named from files on this machine */
    bool has_times;     /* of each sample */
    bool has_addresses; /* of instructions */
    bool has_objects;   /* and source lines; otherwise a frame is only a name */
    bool has_sources;   /* its directory holds copies of its source files */
};

struct input_corruption {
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
    const char *confirmed_by; /* what shows that file to be the recorded one; NULL without a file */
    bool is_unconfirmed;      /* nothing does */
    const char *warning;      /* or NULL */
    const struct search_step *steps;
    size_t step_count;
};

/* The stretches of a trace that were not decoded, for one cause and object. */
struct trace_gap {
    enum cause cause;
    const char *object; /* or NULL */
    u64 count;          /* 0 for an object that was missed only within other gaps */
    u64 bytes;          /* that were passed over; what was never recorded has none */
};

/* How the decoding of an Intel PT trace went. */
struct input_trace {
    bool is_present;
    const char *refusal; /* why it was not tried, with the remedy; or NULL */
    u64 instructions;
    u64 segments, broken_segments; /* from one PSB to the next; and those with a gap in them */
    u64 ambiguous_unwinds;
    u64 doubtful_stretches; /* ran about when code was replaced, and might have run in the new */
    bool guesses_threads;   /* they shared a CPU, and the trace's time is too coarse to part them */
    bool is_thinned;        /* its timeline is sampled after a while */
    bool lacks_times, lacks_callers; /* it went beyond the limits that it was loaded with */
    VEC(struct trace_gap) gaps;      /* the largest first */
};

/* Why a recording's totals fall short, besides lost samples. An event is NULL if none is affected.
 */
struct input_shortfall {
    const char *skipping_event; /* a clock without periods, whose timer could not keep up */
    u64 skipped_ticks, ticks;   /* the skipped ones are among the input's `lost` */
    const char *too_fast_event; /* a clock whose period is shorter than the timer allows */
    const char *throttled_event;
    double throttled_share;      /* of its time, from 0 to 1 */
    const char *user_only_event; /* unless its samples leave no room for time in the kernel */
    bool is_unflushed;           /* perf did not write the end of its compressed data */
};

/* The key of a label that an input has, or could have had. */
struct input_label {
    text_id key;
    const char *remedy; /* NULL if it has the label; otherwise how to record it */
};

/* The strings are in `arena`, and NULL where the input does not say. */
struct input {
    const char *name;
    const struct input_format *format;
    const char *container; /* of a recording: "file", "pipe" or "directory" */
    const char *recorder;  /* of a recording: "perf", "simpleperf" or "hiperf" */
    bool compressed, big_endian;
    bool counts_only;             /* `perf stat record` made it */
    bool two_counts_assumed;      /* of folded text, whose names might instead all end in numbers */
    const char *unused_statistic; /* the first of its metrics that do not add up */

    const char *perf_version, *command_line, *hostname, *os_release, *arch, *cpu_model;
    u32 cpus;
    u64 started;  /* in nanoseconds since 1970, or 0 */
    u64 origin;   /* on its own clock: what --time counts from, or the START of that; or 0 */
    u64 duration; /* from the first sample to the last, in nanoseconds */

    u64 samples, lost, throttles;
    struct input_shortfall shortfall;
    bool is_multiplexed;  /* some of its weights are scaled up for that */
    bool is_outside_time; /* it is a piece of a run, and --time chooses from the others */
    u64 unknown_records, unknown_features;
    bool maps_incomplete;
    bool has_timeless_totals;
    const char *aux_kind; /* of its trace data; only Intel PT is decoded */
    u64 aux_bytes;
    struct input_trace trace;

    const u64 *recording_ids; /* in `arena`; see profile/duplicates.h */
    size_t recording_id_count;
    bool lacks_recording_id; /* a pprof profile that does not say what it was made from */

    TABLE(struct input_label) labels;
    VEC(u32) events; /* the profile's ids for those that it lists */
    VEC(struct input_corruption) corruption;
    u64 unlisted_corruption;
    VEC(struct object_report) reports;
    VEC(struct event_sampling) sampling; /* of a recording's events */
    struct arena arena;
};

void input_deinit(struct input *input);

/* A copy in the input's arena, or NULL for NULL. */
const char *input_keep(struct input *input, const char *text);
