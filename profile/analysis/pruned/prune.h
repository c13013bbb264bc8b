/* Chooses the nodes of a pruned tree, by their shares of every event. Nothing here fails. */
#pragma once

#include "profile/analysis/pruned/tree.h"
#include "profile/analysis/timeline.h"

/*
 * A node's score is the sum of its subtree's shares of each event. It is above 0 if the subtree has
 * a row, a sample of the timeline or the stack of such a sample's waker.
 */
struct tree_scores {
    u64 *of_node;
    bool *is_leaf; /* by node: whether one of those ends there */
    size_t scored; /* how many nodes have a score above 0 */
};

/* The tree must not be finished yet. */
void tree_scores_init(struct tree_scores *scores, const struct pruned_tree *tree,
                      const struct timeline *timeline);
void tree_scores_deinit(struct tree_scores *scores);

/*
 * Fills in `nodes` with those that have a score. If they are more than `limit`, the tree is first
 * pruned to that many, and at most two more for each site.
 */
void pruned_tree_finish(struct pruned_tree *tree, const struct tree_scores *scores, size_t limit,
                        struct pool *pool);
