/*
 * A profile as people read it: one tree of names, from thread names at the root out to inlined
 * functions at the leaves. Stacks that read the same are one path. Folded text and flamegraphs are
 * two ways to print it.
 */
#pragma once

#include "profile/analysis/node_names.h"
#include "profile/selection.h"

struct call_tree {
    /* Of names. In time, a leaf with NO_ID holds its parent's own weight. */
    struct prefix_tree tree;
    node_name_table node_names;
    struct interner texts;
    VEC(struct weight) self;       /* by node */
    VEC(struct weight) other_self; /* likewise, of the selection's divisor or else its baseline */
};

void call_tree_init(struct call_tree *calls, const struct selection *selection,
                    const struct name_style *style);
void call_tree_deinit(struct call_tree *calls);

static inline const struct node_name *call_tree_name(const struct call_tree *calls, u32 node)
{
    return &calls->node_names.items[calls->tree.nodes.items[node].value];
}

static inline struct span call_tree_text(const struct call_tree *calls, u32 node)
{
    return calls->texts.entries.items[call_tree_name(calls, node)->text];
}

/* Whether some stacks of the baseline hang from a root that reads the same as one of the others. */
bool call_tree_shares_roots(const struct profile *profile, const struct name_style *style);

/* For each name, its place in order of text. The caller frees the array. */
u32 *call_tree_name_ranks(const struct call_tree *calls);
