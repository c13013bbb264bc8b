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

struct outline_node {
    u32 depth; /* the root, which is node 0, has 0 */
    u32 frame; /* the profile's, or one past its last for the mark */
};

struct outline_row {
    struct outline_key {
        u32 node, event;
        u32 context; /* its place in order of contexts */
        u32 spot;    /* the instruction that the stack ends at, or NO_ID */
    } key;
    struct weight weight;
};

struct outline_loss {
    struct outline_loss_key {
        u32 function, event, context;
    } key;
    struct weight weight;
};

struct outline {
    VEC(struct outline_node) nodes;
    TABLE(struct outline_row) rows;
    TABLE(struct outline_loss) losses;
    u32 *contexts; /* the profile's, in order */
    bool is_pruned;

    const struct profile *profile;
    const u32 *spot_of;
    u32 *node_of;  /* by stack */
    u32 *place_of; /* by context */
};

/*
 * `spot_of` is by location, or NULL; it is borrowed. Each moment of the chronicle is given a row,
 * if only one without weight. There will be about `limit` nodes at most.
 */
void outline_init(struct outline *outline, const struct profile *profile, const u32 *spot_of,
                  const struct chronicle *chronicle, size_t limit);

/* One without a tree, whose rows are all at the root. */
void outline_init_flat(struct outline *outline, const struct profile *profile, const u32 *spot_of);
void outline_deinit(struct outline *outline);

/* By context: its place in their order. The caller frees it. */
u32 *outline_places(const struct profile *profile);

/* The row that one of the profile's, or a moment of the chronicle, has become a part of. */
u32 outline_find_row(const struct outline *outline, const struct row_key *key);
