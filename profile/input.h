/*
 * The metadata of one input: where it came from, and what is wrong with it or missing from it. The
 * input's loader fills it in, and the profile owns it. Nothing here fails.
 */
#pragma once

#include "base/cause.h"
#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "profile/derived_events.h"
#include "profile/label.h"
#include "profile/sampling.h"

/* What the inputs of one format can hold. Each loader defines its own. */
struct input_format {
    const char *name;
    bool is_recording;        /* it has addresses, which were named from files on this machine */
    bool has_times;           /* each sample has a timestamp */
    bool has_addresses;       /* frames have instruction addresses */
    bool has_objects;         /* frames have objects and source lines, and not only names */
    bool has_sources;         /* its directory holds copies of its source files */
    const char *lines_remedy; /* how to get source lines, if debug information is not the way */
};

/* A place where an input is corrupt. */
struct input_corruption {
    const char *file;
    const char *cause;
    u64 offset;
    u64 skipped;  /* bytes that were there but not used */
    u64 line;     /* for a text input, in place of `offset` and `skipped` */
    bool stopped; /* nothing after it in that file was read */
};

/* One path that was tried in the search for an object's symbols. */
struct search_step {
    const char *path, *outcome;
};

/* How the search for an object's names went. */
struct object_report {
    u32 object;
    const char *symbols_from; /* or NULL */
    const char *confirmed_by; /* the evidence that this file is the recorded one, or NULL */
    bool is_unconfirmed;      /* there is a file, but no such evidence */
    const char *warning;      /* or NULL */
    const struct search_step *steps;
    size_t step_count;
};

/* The gaps in a trace that share one cause and one object. */
struct trace_gap {
    enum cause cause;
    const char *object; /* or NULL */
    u64 count;          /* 0 if the object's code was missing only inside other gaps */
    u64 bytes;          /* of trace that were skipped; 0 for data that was never recorded */
};

/* How the decoding of an Intel PT trace went. */
struct input_trace {
    bool is_present;
    const char *refusal; /* why decoding was not attempted, with the remedy; or NULL */
    u64 instructions;

    /* A segment runs from one PSB to the next; a broken one has a gap. */
    u64 segments, broken_segments;
    u64 ambiguous_unwinds;

    /* How often code ran so close to being replaced that either version may have run. */
    u64 uncertain_regions;

    /* Threads shared a CPU, and the timestamps are too coarse to separate them. */
    bool guesses_threads;
    bool is_downsampled; /* its timeline is exact at first, and then sampled */

    /* These were dropped because the trace exceeded the load's limits. */
    bool lacks_times, lacks_callers;
    VEC(struct trace_gap) gaps; /* the largest first */
};

/*
 * Why a recording's totals are too low, apart from lost samples. Each string names the affected
 * event, or is NULL.
 */
struct missing_samples {
    const char *skipping_event; /* a clock without periods, whose timer could not keep up */
    u64 skipped_ticks, ticks;   /* the input's `lost` includes the skipped ticks */
    const char *too_fast_event; /* a clock whose period is shorter than the timer allows */
    const char *throttled_event;
    double throttled_share; /* the fraction of the time that it was throttled */

    /* An event that excludes the kernel, unless its samples account for all the time. */
    const char *user_only_event;
    bool is_unflushed; /* perf did not write the end of its compressed data */
};

/* The time that is in no state because switches are missing. The filters have been applied. */
struct missing_switches {
    u64 time, threads;
    i32 worst_tid; /* the thread that lacks the largest share of its time */
    double worst_percent;
};

/* How well a recording shows its threads' waits. The times are in nanoseconds. */
struct input_waits {
    const char *lacks[DERIVED_EVENT_COUNT]; /* why it has no such event, and the remedy; or NULL */
    bool has_switch_records, has_wakings, has_on_cpu_samples;
    u64 off_cpu_time, time_without_stack;
    struct missing_switches missing;
    u64 duration, lost_time; /* of the recording, and of its parts in which records were lost */
};

/* The key of a label that an input has, or could have had. */
struct input_label {
    text_id key;
    const char *remedy; /* NULL if it has the label; otherwise how to record it */
    bool is_field;      /* of a tracepoint */
    bool is_unlisted;   /* it is another spelling, or of little use */
};

/* The strings are in `arena`, and NULL where the input does not say. */
struct input {
    const char *name;
    const struct input_format *format;
    const char *container; /* of a recording: "file", "pipe" or "directory" */
    const char *recorder;  /* of a recording: "perf", "simpleperf" or "hiperf" */
    bool compressed, big_endian;
    bool counts_only; /* `perf stat record` made it */

    /* Folded text was read as two counts a line, but the first might be the end of a name. */
    bool two_counts_assumed;
    const char *unused_statistic; /* the first metric left out because it cannot be summed */

    const char *perf_version, *command_line, *hostname, *os_release, *arch, *cpu_model;
    u32 cpus;
    u64 started; /* in nanoseconds since 1970, or 0 */
    u64 origin;  /* the zero of its timeline on its own clock, moved by the START of --time; or 0 */
    u64 duration; /* from the first sample to the last, in nanoseconds */

    u64 samples, lost, throttles;
    struct missing_samples missing;
    bool is_multiplexed;  /* its events were multiplexed, so some weights are scaled up */
    bool is_outside_time; /* it is one file of a longer run, and lies wholly outside --time */
    u64 unknown_records, unknown_features;
    bool maps_incomplete;
    bool has_timeless_totals;
    const char *aux_kind; /* the kind of its AUX data; only Intel PT is decoded */
    u64 aux_bytes;
    struct input_trace trace;

    const u64 *recording_ids; /* in `arena`; see profile/duplicates.h */
    size_t recording_id_count;
    bool lacks_recording_id; /* a pprof profile that does not say what it was made from */

    struct input_waits waits;
    u64 negative_weights; /* samples whose field for --weight was negative */

    TABLE(struct input_label) labels;
    VEC(u32) events; /* the profile's ids of its events */
    VEC(struct input_corruption) corruption;
    u64 unlisted_corruption;
    VEC(struct object_report) reports;
    VEC(struct event_sampling) sampling; /* of a recording's events */
    struct arena arena;
};

void input_deinit(struct input *input);

/* Copies a string into the input's arena. Returns NULL for NULL. */
const char *input_keep(struct input *input, const char *text);
