/*
 * A profile's stacks as one tree of frames, of a bounded size and in an order that is the same in
 * every run. Nodes are numbered depth first and rows are sorted by node, so the rows of a subtree
 * are contiguous.
 *
 * A tree that is too large loses its lightest subtrees. A stack that ended in one keeps its leaf
 * and the callers that are still in the tree, with a [pruned] frame in place of what lay between:
 *
 *     main ── parse ── list ── item ── lex      becomes      main ── parse ── [pruned] ── lex
 *
 * That changes no function's self cost. The weight that is lost from totals, here those of `list`
 * and `item`, is kept in `losses`.
 *
 * The tree borrows its profile. Nothing here fails.
 */
#pragma once

#include "profile/analysis/timeline.h"

#define PRUNED_NAME "[pruned]"

struct pruned_tree_node {
    u32 depth;  /* the root, which is node 0, has 0 */
    u32 frame;  /* a frame id of the profile; one past the last id means [pruned] */
    u32 listed; /* the `listed_of` the location that it makes its calls from, or NO_ID */
};

struct pruned_tree_row {
    struct pruned_tree_key {
        u32 node, event;
        u32 context;     /* the rank of its context */
        u32 instruction; /* the `range_of` its leaf, or NO_ID */
        u32 listed;      /* the `listed_of` its leaf, or NO_ID */
    } key;
    struct weight weight;
};

struct pruned_tree_loss {
    struct pruned_tree_loss_key {
        u32 function, event, context;
    } key;
    struct weight weight;
};

struct pruned_tree {
    VEC(struct pruned_tree_node) nodes;
    TABLE(struct pruned_tree_row) rows;
    TABLE(struct pruned_tree_loss) losses;
    u32 *contexts; /* the profile's context ids, by rank */
    bool is_pruned;

    const struct profile *profile;
    const u32 *range_of, *listed_of;
    u32 *node_of; /* by stack */
    u32 *rank_of; /* by context: its rank */
};

/*
 * `range_of` maps each location to an address range, and keeps apart the rows that end in
 * different ones. `listed_of` maps some locations to instructions, and keeps apart both the rows
 * that end in different ones and the nodes that call from them. Each is borrowed, and may be NULL.
 * Every sample of the timeline gets a row, even if that row has no weight, and its waker's stack
 * gets a node. The tree has at most about `limit` nodes.
 */
void pruned_tree_init(struct pruned_tree *pruned, const struct profile *profile,
                      const u32 *range_of, const u32 *listed_of, const struct timeline *timeline,
                      size_t limit);

/* Builds only the rows, which are then all at the root. */
void pruned_tree_init_flat(struct pruned_tree *pruned, const struct profile *profile,
                           const u32 *range_of, const u32 *listed_of);
void pruned_tree_deinit(struct pruned_tree *pruned);

/* The rank of each context in sorted order. The caller frees the array. */
u32 *pruned_tree_context_ranks(const struct profile *profile);

/* The row into which a row of the profile, or a sample of the timeline, was merged. */
u32 pruned_tree_find_row(const struct pruned_tree *pruned, const struct row_key *key);
