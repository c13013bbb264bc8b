/*
 * A profile's stacks as one tree of frames, of a bounded size and in an order that is the same in
 * every run. Nodes are numbered depth first. rows.h gives the weights.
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

#include "base/pool.h"
#include "profile/contexts.h"

#define PRUNED_NAME "[pruned]"

struct pruned_tree_node {
    u32 depth;  /* the root, which is node 0, has 0 */
    u32 frame;  /* a frame id of the profile; one past the last id means [pruned] */
    u32 listed; /* the `listed_of` the location that it makes its calls from, or NO_ID */
};

/* A node without its place in the tree. */
struct pruned_tree_site {
    u32 frame, listed;
};

struct pruned_tree_loss {
    struct pruned_tree_loss_key {
        u32 function, event, context;
    } key;
    struct weight weight;
};

struct pruned_tree {
    VEC(struct pruned_tree_node) nodes;
    TABLE(struct pruned_tree_loss) losses;
    u32 *contexts; /* the profile's context ids, by rank */
    bool is_pruned;

    const struct profile *profile;
    const u32 *listed_of;
    u32 *node_of; /* by stack */
    u32 *rank_of; /* by context: its rank */

    struct prefix_tree whole; /* of sites; `node_of` refers to it until the tree is finished */
    TABLE(struct pruned_tree_site) sites; /* in order, so the last is that of [pruned] */
};

/*
 * `listed_of` maps some locations to instructions, and keeps apart the nodes that call from
 * different ones. It is borrowed, and may be NULL. prune.h finishes the tree.
 */
void pruned_tree_init(struct pruned_tree *tree, const struct profile *profile, const u32 *listed_of,
                      struct pool *pool);

/* Makes a finished tree in which every stack is at the root. */
void pruned_tree_init_flat(struct pruned_tree *tree, const struct profile *profile,
                           const u32 *listed_of);
void pruned_tree_deinit(struct pruned_tree *tree);
