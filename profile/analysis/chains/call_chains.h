/*
 * Counts the chains of a selection from its call stacks.
 *
 *     row ──▶ stack ──▶ stack of functions ──▶ stack of groups
 *
 * The two trees are built once for all events. Counting a selection then visits each node that its
 * own rows reach, once, and changes neither tree. So several selections can be counted at a time.
 */
#pragma once

#include "profile/analysis/chains/counter.h"
#include "profile/analysis/event_index.h"
#include "profile/analysis/merged_tree.h"

/* Rows that differ only in their thread, lines or addresses are one stack of functions. */
struct function_stacks {
    struct merged_tree merged;
    const struct ids_by_event *rows; /* borrowed */
};

void function_stacks_init(struct function_stacks *stacks, const struct profile *profile,
                          const struct ids_by_event *rows, struct pool *pool);
void function_stacks_deinit(struct function_stacks *stacks);

struct group_stacks {
    const struct function_stacks *functions; /* borrowed */
    struct merged_tree merged;
    u32 *ends;               /* by node: the first id after its subtree */
    u32 *application_frames; /* by node of `functions`: how many are on its path */
};

void group_stacks_init(struct group_stacks *stacks, const struct function_stacks *functions,
                       const struct grouping *grouping, const struct profile *profile,
                       struct pool *pool);
void group_stacks_deinit(struct group_stacks *stacks);

/* The stacks must be of the counter's grouping. */
void count_call_chains(struct chain_counter *counter, const struct group_stacks *stacks,
                       const struct selection *selection);
