/* Counts a trace's steps by stack, and later adds the counts to a profile. */
#pragma once

#include "load/perf/aggregator.h"
#include "load/pt/labels.h"
#include "load/pt/threads.h"
#include "load/pt/tree.h"

struct trace_counter {
    struct trace_sink_set sink_set;
    struct aggregator *aggregator; /* for its raw frames, its subjects and its edges */
    struct time_window window;
    struct load_plan plan; /* what was asked for, less what has gone beyond its limit */
    struct trace_limits limits;
    bool counts_edges;

    struct trace_labels labels;
    struct trace_tree tree;
    struct trace_guesses *guesses;
    struct trace_counts recorded; /* before any filter */
    u64 moments, timed_instructions;
    bool is_thinned; /* the later moments are samples */
};

/* The aggregator and the world are borrowed. The counter must not move afterwards. */
void trace_counter_init(struct trace_counter *counter, struct aggregator *aggregator,
                        const struct trace_world *world, struct time_window window);
void trace_counter_deinit(struct trace_counter *counter);

/* From a counter's numbers to a profile's. */
struct trace_translation {
    const u32 *locations;        /* by raw frame */
    struct row_key *sample_keys; /* with their contexts */
    u32 events[TRACE_EVENTS];    /* NO_ID for those that the trace lacks */
    bool wanted[TRACE_EVENTS];   /* the others get only their totals */
};

void trace_counter_merge(struct trace_counter *counter, struct profile *profile,
                         const struct trace_translation *to);
