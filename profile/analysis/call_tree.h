/*
 * A profile as people read it: one tree of names, from thread names at the root out to inlined
 * functions at the leaves. Stacks that read the same are one path. Folded text and flamegraphs are
 * two ways to print it.
 *
 * Nodes are numbered depth first. Siblings are in alphabetical order, or in a flame chart in order
 * of time.
 *
 * A call tree owns its names, and building one never fails.
 */
#pragma once

#include "base/pool.h"
#include "profile/analysis/node_names.h"
#include "profile/derived_events.h"
#include "profile/selection.h"

struct call_tree {
    /*
     * Each node's value is an index into `node_names`. In a flame chart, a leaf whose value is
     * NO_ID holds its parent's self weight.
     */
    struct prefix_tree tree;
    u32 *ends; /* by node: the first id after its subtree */
    node_name_table node_names;
    struct interner texts;
    struct weight *self; /* by node */
    struct weight
        *other_self; /* by node: the weight of the divisor, or else of the baseline; or NULL */
    struct weight *self_in_state[STATE_COUNT]; /* by node, if it was given `states` */
};

/* `states` has each context's thread state, or is NULL. */
void call_tree_init(struct call_tree *calls, const struct selection *selection,
                    const struct name_style *style, const enum thread_state *states,
                    struct pool *pool);
void call_tree_deinit(struct call_tree *calls);

static inline const struct node_name *call_tree_name(const struct call_tree *calls, u32 node)
{
    return &calls->node_names.items[calls->tree.nodes.items[node].value];
}

static inline struct span call_tree_text(const struct call_tree *calls, u32 node)
{
    return calls->texts.entries.items[call_tree_name(calls, node)->text];
}

/* Whether the baseline and the other inputs have a root name in common. */
bool call_tree_shares_roots(const struct profile *profile, const struct name_style *style);
