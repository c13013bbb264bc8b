/* Changes the callers in an aggregator's stacks, once counting is over. */
#pragma once

#include "load/perf/aggregator.h"

/* The rewritten tree, as it grows. Its nodes are not merged: the profile will do that. */
typedef VEC(struct tree_node) node_list;

static inline u32 add_node(node_list *nodes, u32 parent, u32 raw_frame)
{
    if (unlikely(nodes->count == NO_ID))
        out_of_memory();
    vec_push(nodes, {parent, raw_frame});
    return nodes->count - 1;
}

/* How many nodes to reserve: enough for a few new callers, and for the leaves that merging adds. */
static inline size_t rewritten_size(const struct aggregator *aggregator)
{
    return aggregator->builder.tree.nodes.count * 9 / 8 + aggregator->rows.count;
}

/* Returns the new parent node for a frame. `callers` is its present parent, as an id in `nodes`. */
typedef u32 callers_fn(void *context, node_list *nodes, u32 callers, u32 raw_frame);

/*
 * Calls `choose_callers` for every frame, from the roots down. Afterwards no more samples can be
 * added to the aggregator.
 */
void rewrite_stacks(struct aggregator *aggregator, callers_fn *choose_callers, void *context);
