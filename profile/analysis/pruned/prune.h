/* Chooses the nodes of a pruned tree, by their shares of every event. Nothing here fails. */
#pragma once

#include "profile/analysis/pruned/tree.h"
#include "profile/analysis/timeline.h"

/*
 * Prunes the tree to `limit` nodes and at most two more for each site, and fills in `nodes`. Every
 * sample of the timeline gets a node, and so does its waker's stack.
 */
void pruned_tree_finish(struct pruned_tree *tree, const struct timeline *timeline, size_t limit,
                        struct pool *pool);
