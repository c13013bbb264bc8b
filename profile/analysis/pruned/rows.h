/*
 * A profile's rows, merged to fit a pruned tree. They are sorted by node, so the rows of a subtree
 * are contiguous. Nothing here fails.
 */
#pragma once

#include "profile/analysis/pruned/tree.h"
#include "profile/analysis/timeline.h"

struct pruned_row {
    struct pruned_row_key {
        u32 node, event;
        u32 context;     /* the rank of its context */
        u32 instruction; /* the `range_of` its leaf, or NO_ID */
        u32 listed;      /* the tree's `listed_of` its leaf, or NO_ID */
    } key;
    struct weight weight;
};

struct pruned_rows {
    VEC(struct pruned_row) list;
    u32 *of_sample; /* by sample of the timeline: its row */
};

/*
 * The tree must be finished. `range_of` maps each location to an address range, and keeps apart the
 * rows that end in different ones; it may be NULL. Every sample of the timeline gets a row, even if
 * that row has no weight.
 */
void pruned_rows_init(struct pruned_rows *rows, const struct pruned_tree *tree, const u32 *range_of,
                      const struct timeline *timeline, struct pool *pool);
void pruned_rows_deinit(struct pruned_rows *rows);
