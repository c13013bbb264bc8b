/*
 * Adds timed samples to a trace's tree. At first every step gives one, so the timeline is exact.
 * After many, it is thinned: a thread's counts pile up, and only now and then become a sample, with
 * the stack of that moment. Either way the totals are exact. Nothing here fails.
 */
#pragma once

#include "load/pt/count/tree.h"

struct trace_timeline {
    bool has_clock; /* samples of different times are never joined */
    bool never_thins;
    bool is_thinned;
    u64 sample_count;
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
 * Adds a step's counts to the last sample, if that is exact, has the same callers, and ended at
 * `time`. Returns whether it did.
 */
bool trace_timeline_extend(const struct trace_timeline *timeline, struct trace_tree *tree,
                           u32 callers, const struct trace_counts *counts, u64 time);
