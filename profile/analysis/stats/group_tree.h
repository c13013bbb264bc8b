/*
 * A profile's stacks as a tree whose nodes are rows of statistics. Stacks that pass through the
 * same rows merge into one call chain. Callers, callees and the shapes of chains are found from
 * this tree. Costs alone do not need it, and it takes several times their time and memory.
 *
 * The tree owns its arrays, and nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/rows.h"

struct group_tree {
    struct prefix_tree chains; /* each node's value is a row */
    u32 *node_of_profile_row;  /* where its stack ends; the root if no frame is grouped */
    u32 *repeats;              /* by node: how many of its ancestors have the same row */
};

void group_tree_init(struct group_tree *tree, const struct stats_rows *rows);

/* It may also be given a zeroed tree. */
void group_tree_deinit(struct group_tree *tree);

/* By node: the weight of the stacks that end there. The caller frees it. */
struct weight *group_tree_weigh(const struct group_tree *tree, const struct selection *selection);

/*
 * For each node of `tree`, how many of the nodes above it have the same mark. `marks` is by node,
 * and each is under `mark_count` or is NO_ID. The caller frees the result.
 */
u32 *count_repeats(const struct prefix_tree *tree, const u32 *marks, size_t mark_count);
