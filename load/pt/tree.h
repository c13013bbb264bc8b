/*
 * The call tree of a trace. Each node has a code id, and the counts of what ran with that stack.
 *
 * Stacks whose root is known go straight into the tree that all threads share. A truncated stack is
 * counted in a separate tree, because each return from its outermost frame reveals a caller that
 * belongs above everything counted so far. That tree has a root for each level, which is the number
 * of callers revealed so far. It is grafted onto the shared tree at the end:
 *
 *     level 0 ── parse ── lex                       [truncated] ── main ── load ── parse ── lex
 *     level 1 ── load        callers: load, main                      └─── emit
 *     level 2 ── main ── emit
 */
#pragma once

#include "base/containers/table.h"

enum trace_event {
    TRACE_INSTRUCTIONS,
    TRACE_BRANCHES,
    TRACE_TIME,
    TRACE_CYCLES,
    TRACE_CALLS,
    TRACE_EVENTS
};

struct trace_counts {
    u64 of[TRACE_EVENTS];
};

static inline void trace_counts_add(struct trace_counts *sum, const struct trace_counts *more)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < TRACE_EVENTS; i++)
        sum->of[i] += more->of[i];
}

/* Parents come before their children. */
struct trace_node {
    struct trace_node_key {
        u32 parent; /* NO_ID in a root, whose `code_id` is its index in `roots` */
        u32 code_id;
    } key;
    struct trace_counts counts;
};

struct trace_root {
    u32 sample_key, level;
};

/*
 * What ran with one stack at one time, for the timeline. `position` orders the samples. In a
 * timeline of calls each is one call, and its only count is the call's time.
 */
struct trace_timed_sample {
    u64 time, position;
    u32 node;
    struct trace_counts counts;
};

/* A zeroed tree is empty. */
struct trace_tree {
    TABLE(struct trace_node) nodes;
    TABLE(struct trace_root) roots;
    VEC(u32) callers; /* the code ids of the revealed callers, innermost first */
    VEC(struct trace_timed_sample) timed_samples;
};

void trace_tree_deinit(struct trace_tree *tree);

/* Returns the root for the current level, adding it if it is new. */
u32 trace_tree_root(struct trace_tree *tree, u32 sample_key);

/* Like trace_tree_child(), without the cache. */
u32 trace_tree_find_child(struct trace_tree *tree, u32 parent, u32 code_id);

#define TRACE_NODE_CACHE_BITS 15

/*
 * A cache of recently found nodes. A tree's own index is too large for the CPU's cache, but a
 * program spends long periods in a small part of the tree. Several trees may share one cache, since
 * every hit is verified.
 */
struct trace_node_cache {
    u32 nodes[1 << TRACE_NODE_CACHE_BITS];
};

/* Returns the child with this code id, adding it if it is new. */
static inline u32 trace_tree_child(struct trace_tree *tree, struct trace_node_cache *node_cache,
                                   u32 parent, u32 code_id)
{
    u32 mixed = parent * UINT32_C(0x9e3779b1) + code_id * UINT32_C(0x85ebca6b);
    u32 *cached = &node_cache->nodes[mixed >> (32 - TRACE_NODE_CACHE_BITS)];
    const struct trace_node *nodes = tree->nodes.items;
    if (unlikely(*cached >= tree->nodes.count || nodes[*cached].key.parent != parent ||
                 nodes[*cached].key.code_id != code_id))
        *cached = trace_tree_find_child(tree, parent, code_id);
    return *cached;
}

/*
 * Moves all of `from` into a tree that has no revealed callers, and leaves `from` empty. The nodes
 * go beneath one with the code id `truncated_id`, unless that is NO_ID.
 */
void trace_tree_graft(struct trace_tree *into, struct trace_tree *from, u32 truncated_id);
