/* Counts the weight that pruning takes from functions' totals, for prune.c. */
#pragma once

#include "profile/analysis/pruned/tree.h"

/*
 * Fills in the tree's `losses`, while it is still whole. The nodes whose scores are at most the
 * threshold are about to be pruned. `is_leaf` marks at least those at which a row ends.
 */
void pruned_tree_count_losses(struct pruned_tree *tree, const u64 *scores, const bool *is_leaf,
                              u64 threshold, struct pool *pool);
