/* What every loader is given: the options of a load, and the profile that it loads into. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "load/filter.h"
#include "profile/profile.h"
#include "profile/trace_sink.h"
#include "symbolize/options.h"

enum load_stage {
    STAGE_READING,  /* bytes */
    STAGE_COUNTING, /* samples, where the bytes are in several files */
    STAGE_DECODING, /* bytes of a trace */
    STAGE_NAMING,   /* distinct addresses */
};

/* Receives progress reports, often and from any thread. `total` is 0 if it is not known. */
struct progress_sink {
    void *context;
    void (*report)(void *context, enum load_stage stage, u64 done, u64 total);
};

static inline void report_progress(const struct progress_sink *sink, enum load_stage stage,
                                   u64 done, u64 total)
{
    if (sink->report)
        sink->report(sink->context, stage, done, total);
}

/*
 * A profile of the instructions of an input's Intel PT trace, which is made beside the input's main
 * profile. Its plan may ask for no label or event that the main profile lacks.
 */
struct trace_profile {
    struct load_plan plan;

    /* A trace that exceeds one of these is loaded without the data that the limit is for. */
    size_t timed_instruction_limit; /* for the timeline and the log of branches */
    size_t stack_limit;             /* for callers */

    struct profile profile; /* it has no inputs if there was no trace */
};

struct load_options {
    struct load_plan plan;
    const char
        *weight; /* a field, "latency" or "duration" to add up in place of periods; or NULL */
    unsigned folded_counts;   /* on each line of folded text: 1, 2, or 0 to tell from the text */
    bool may_read_again;      /* the caller starts again after an ERROR_CHANGED */
    bool allows_compact_rows; /* see profile/compact_rows.h */
    struct filter filter;
    struct symbol_options symbols;
    struct pool *pool;
    struct progress_sink progress; /* may be zeroed */

    text_list events;        /* from --event; a trace gets stacks only for the events in use */
    bool lists_simple_names; /* in what `sink` receives, which no transform reaches */
    const struct trace_sink *sink; /* receives a trace in place of the profile; or NULL */

    struct kept_code *kept_code; /* keeps a recording's files open for disassembly; or NULL */

    /* The events that the user chose. For a baseline, `events` lists more than these. */
    struct chosen_events {
        text_list names; /* borrowed */
        bool has_default;
    } chosen;

    /* A trace's timeline that is not exact is thinned further, to about this many steps; or 0. */
    size_t thinned_timeline_limit;

    /* It is made from the same counts, if the input has a trace; or NULL. */
    struct trace_profile *of_trace;
};

/* Whether the plan or the filter asks for this label by its key. */
static inline bool options_name_label(const struct load_options *options, const char *key)
{
    return load_plan_keeps_label(&options->plan,
                                 &(struct raw_label){.key = key, .is_opt_in = true}) ||
           filter_tests_label(&options->filter, key);
}

static inline bool options_weigh_by_duration(const struct load_options *options)
{
    return options->weight && strcmp(options->weight, DURATION_KEY) == 0;
}

/* One of several profiles that are loaded from one input. The loader sets `is_done` and `error`. */
struct load_target {
    struct profile *profile;
    const struct load_options *options;
    bool is_done;
    struct error *error;
};
