/*
 * The step consumer that builds a profile. It sums steps and their summaries by call stack in a
 * tree, which load/pt/count/merge later adds to the profile.
 */
#pragma once

#include "load/perf/aggregator.h"
#include "load/pt/count/calls.h"
#include "load/pt/count/edges.h"
#include "load/pt/count/timeline.h"
#include "load/pt/threads.h"

struct trace_counter {
    struct step_consumer consumer;
    struct aggregator *aggregator; /* has the raw frames, the sample keys and the branch edges */
    struct time_window window;
    struct load_plan plan; /* for all the profiles that are to be made of the counts */
    bool counts_edges;

    struct code_ids code_ids;
    struct trace_tree tree;
    struct edge_counter edges;
    struct trace_counts recorded, kept; /* the totals before and after the filters */
    struct trace_timeline timeline;
    u64 timed_instructions;
    u64 timed_instruction_limit;         /* of the profile of instructions, or 0 without one */
    struct call_log calls;               /* used only if the plan has `traced_calls` */
    VEC(struct counted_node) summarized; /* by node of the summary that is being added */
};

/*
 * Only the listed events are counted by stack. The aggregator and the image are borrowed. The
 * counter must not move afterwards.
 */
void trace_counter_init(struct trace_counter *counter, struct aggregator *aggregator,
                        const struct trace_image *image, struct time_window window,
                        struct trace_event_list events);
void trace_counter_deinit(struct trace_counter *counter);

/* Whether the profile of instructions must do without the timeline and the log of branches. */
static inline bool trace_counter_is_over_limit(const struct trace_counter *counter)
{
    return counter->timed_instruction_limit &&
           counter->timed_instructions > counter->timed_instruction_limit;
}
