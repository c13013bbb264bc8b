/*
 * Adds timed samples to a trace's tree. At first every step gives one, so the timeline is exact.
 * After many, it is thinned: a thread's counts pile up, and only now and then become a sample, with
 * the stack of that moment. Either way the totals are exact. Nothing here fails.
 */
#pragma once

#include "load/pt/count/tree.h"

struct trace_timeline {
    bool has_clock;        /* samples of different times are never joined */
    bool keeps_every_step; /* it is not thinned, and a step that continues a sample gets its own */
    bool is_thinned;
    u64 sample_count;
    u64 continuing_steps, continuing_samples; /* see trace_timeline_continue() */
};

/* What one thread has run since its last sample. A zeroed struct is empty. */
struct pending_counts {
    struct trace_stack stack; /* of the last step */
    struct trace_counts counts;
};

/*
 * Makes the pending counts a sample if one is due. `instructions` is the size of the trace so far,
 * which sets how far apart the samples of a thinned timeline are.
 */
void trace_timeline_offer(struct trace_timeline *timeline, struct trace_tree *tree,
                          struct pending_counts *pending, u64 time, u64 instructions);

/* Makes the pending counts a sample, unless there are none. */
void trace_timeline_flush(struct trace_timeline *timeline, struct trace_tree *tree,
                          struct pending_counts *pending, u64 time);

/*
 * For a step that need not be told apart from the one before it. If the last sample is exact, has
 * the same callers and ended at `time`, this adds the step as its continuation and returns true.
 */
bool trace_timeline_continue(struct trace_timeline *timeline, struct trace_tree *tree,
                             struct trace_stack stack, const struct trace_counts *counts, u64 time);

/* Adds each continuation to the sample that it continues. The samples must be in order. */
void trace_timeline_join_continuations(struct trace_tree *tree);
