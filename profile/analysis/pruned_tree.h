/*
 * A profile's stacks as one tree of frames, of a bounded size and in an order that is the same in
 * every run. Nodes are numbered depth first and rows are sorted by node, so the rows of a subtree
 * are neighbours.
 *
 * A tree that is too large loses its lightest branches. A stack there keeps the callers that are
 * still in the tree, and its last frame, with a mark in place of what lay between:
 *
 *     main ── parse ── list ── item ── lex      becomes      main ── parse ── [pruned] ── lex
 *
 * That changes no function's self cost. What it takes from totals, here those of `list` and `item`,
 * is kept in `losses`.
 */
#pragma once

#include "profile/analysis/timeline.h"

#define PRUNED_NAME "[pruned]"

struct pruned_tree_node {
    u32 depth; /* the root, which is node 0, has 0 */
    u32 frame; /* the profile's, or one past its last for the mark */
};

struct pruned_tree_row {
    struct pruned_tree_key {
        u32 node, event;
        u32 context;     /* its place in order of contexts */
        u32 instruction; /* the instruction that the stack ends at, or NO_ID */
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
    u32 *contexts; /* the profile's, in order */
    bool is_pruned;

    const struct profile *profile;
    const u32 *instruction_of;
    u32 *node_of;  /* by stack */
    u32 *place_of; /* by context */
};

/*
 * `instruction_of` is by location, or NULL; it is borrowed. Each moment of the timeline is given a
 * row, if only one without weight. There will be about `limit` nodes at most.
 */
void pruned_tree_init(struct pruned_tree *pruned_tree, const struct profile *profile,
                      const u32 *instruction_of, const struct timeline *timeline, size_t limit);

/* One without a tree, whose rows are all at the root. */
void pruned_tree_init_flat(struct pruned_tree *pruned_tree, const struct profile *profile,
                           const u32 *instruction_of);
void pruned_tree_deinit(struct pruned_tree *pruned_tree);

/* By context: its place in their order. The caller frees it. */
u32 *pruned_tree_places(const struct profile *profile);

/* The row that one of the profile's, or a moment of the timeline, has become a part of. */
u32 pruned_tree_find_row(const struct pruned_tree *pruned_tree, const struct row_key *key);
