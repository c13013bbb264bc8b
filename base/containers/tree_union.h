/*
 * Adds all the paths of several trees to one prefix tree, on the pool's threads.
 *
 * The large subtrees of one source are added first, and form a trunk. What hangs from the trunk in
 * any source is then divided among shards, by the place where it hangs and by its first value. Each
 * shard merges its subtrees in a small tree of its own, which is then copied into the target:
 *
 *     trunk      main ── run ── parse
 *                 │       │ ╲      ╲
 *     shards      2       1  3      1
 *
 * The new nodes are in no particular order. Nothing here fails.
 */
#pragma once

#include "base/containers/prefix_tree.h"
#include "base/pool.h"

struct tree_source {
    /* The root is first, and parents precede their children. A path may occur more than once. */
    const struct tree_node *nodes;
    size_t count;

    /* By value in the source: the value in the target, or NO_ID to leave such nodes out. */
    const u32 *values;

    /* The result, which the caller frees. By node: where its path ends in the target. */
    u32 *ids;
};

void prefix_tree_add_trees(struct prefix_tree *target, struct tree_source *sources, size_t count,
                           struct pool *pool);
