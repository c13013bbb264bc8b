/*
 * Sequences of ids that share their beginnings: call stacks, root first.
 *
 * A node stands for the path from the root to it. Parents have smaller ids than their children, so
 * a loop over ids goes top-down and a loop backwards goes bottom-up.
 *
 * A new stack mostly ends in a run of new nodes, each the first child of the one before it. Such a
 * child is found by looking at the next id, and only the other children are hashed:
 *
 *     id      0     1     2      3      4
 *     node  root   main  parse  read   emit        emit's parent is main, so emit alone is hashed
 */
#pragma once

#include "base/containers/table.h"

#define TREE_ROOT 0

struct tree_node {
    u32 parent;
    u32 value;
};

struct prefix_tree {
    VEC(struct tree_node) nodes;
    struct hash_index index;
    size_t hashed;
};

void prefix_tree_init(struct prefix_tree *tree);
void prefix_tree_deinit(struct prefix_tree *tree);

u32 prefix_tree_hashed_child(struct prefix_tree *tree, u32 parent, u32 value);

/* The child of `parent` with this value, which is added if it is new. */
static inline u32 prefix_tree_child(struct prefix_tree *tree, u32 parent, u32 value)
{
    u32 next = parent + 1;
    if (next == tree->nodes.count) {
        if (unlikely(next == NO_ID))
            out_of_memory();
        vec_push(&tree->nodes, {parent, value});
        tree->index.appended += tree->index.appended != 0;
        return next;
    }
    struct tree_node neighbour = tree->nodes.items[next];
    if (neighbour.parent == parent && neighbour.value == value)
        return next;
    return prefix_tree_hashed_child(tree, parent, value);
}

/*
 * Adds a child that is known to be new, without hashing it. A tree that is built in this way needs
 * no index, unless prefix_tree_child() is called afterwards.
 */
static inline u32 prefix_tree_append(struct prefix_tree *tree, u32 parent, u32 value)
{
    if (unlikely(tree->nodes.count == NO_ID))
        out_of_memory();
    vec_push(&tree->nodes, {parent, value});
    tree->index.appended++;
    return tree->nodes.count - 1;
}

/* Likewise adds so many nodes at the end, which the caller must then fill in. */
void prefix_tree_append_unset(struct prefix_tree *tree, size_t count);

/* Hashes the nodes that were appended. */
void prefix_tree_index_appended(struct prefix_tree *tree);

/* The child with this value, or NO_ID. It may miss a node that was appended and is not indexed. */
u32 prefix_tree_find(const struct prefix_tree *tree, u32 parent, u32 value);

/* The children of node N are ids[first[N]] up to ids[first[N + 1]]. */
struct tree_children {
    u32 *first;
    u32 *ids;
};

/* Lists every node's children in order of ranks[value], or of their ids if `ranks` is NULL. */
void tree_children_init(struct tree_children *children, const struct prefix_tree *tree,
                        const u32 *ranks);
void tree_children_deinit(struct tree_children *children);

struct tree_walk_level {
    u32 node, next_child;
};

/* A depth-first walk that needs no recursion, however deep the tree. */
struct tree_walk {
    u32 node;     /* where the last step led */
    bool leaving; /* the node's children are done; otherwise they come next */

    const struct tree_children *children;
    VEC(struct tree_walk_level) path;
};

void tree_walk_init(struct tree_walk *walk, const struct tree_children *children);
void tree_walk_deinit(struct tree_walk *walk);

/* Enters and later leaves each node but the root. False at the end. */
bool tree_walk_step(struct tree_walk *walk);

/* After entering a node: makes the next step leave it. */
void tree_walk_skip_children(struct tree_walk *walk);
