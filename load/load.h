/* Loads an input of any format into a profile. This folder is where records meet symbols. */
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

/* Hears how far the work has come, often and from any thread. `total` is 0 if it is not known. */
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

struct load_options {
    struct load_plan plan;
    unsigned folded_counts; /* on each line of folded text: 1, 2, or 0 to tell from the text */
    bool may_read_again;    /* the caller starts again after an ERROR_CHANGED */
    struct filter filter;
    struct symbol_options symbols;
    struct pool *pool;
    struct progress_sink progress; /* may be zeroed */

    text_list events; /* that --event names; a trace gives stacks only for those in use */
    const struct trace_sink *sink; /* which hears a trace instead, or NULL */

    /* The events that the user chose. For a baseline, `events` lists more than these. */
    struct chosen_events {
        text_list names; /* borrowed */
        bool has_default;
    } chosen;

    /* Unless one is 0, a trace that goes beyond it is counted without that detail. */
    struct trace_limits {
        size_t timed_instructions; /* for the timeline and the log of branches */
        size_t stacks;             /* for callers */
    } trace_limits;
};

/*
 * `path` is a file, a recording's directory, or "-" for standard input; its content tells its
 * format. Corruption is no error: what is sound is loaded, and the profile's newest input lists the
 * rest. After an error the profile is of no use.
 */
struct error *load_input(struct profile *profile, const char *path,
                         const struct load_options *options);

/* One of several profiles that are made of one input. The loader sets `is_done` and `error`. */
struct load_target {
    struct profile *profile;
    const struct load_options *options;
    bool is_done;
    struct error *error;
};

/*
 * Gives each target exactly what load_input() would, from one reading. Their options may differ in
 * `plan`, `events`, and the symbols' `inlines` and `lines`. A further look is taken only where
 * they need different things counted of a trace or of branch stacks, or from an HPCToolkit
 * database. Put those that need no branches first.
 */
void load_input_for_all(struct load_target *targets, size_t count, const char *path);

/* As load_input(). If the input has a trace, a second look at that then serves `of_trace`. */
struct error *load_input_and_trace(struct profile *profile, const char *path,
                                   const struct load_options *options,
                                   struct load_target *of_trace);
