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

#include "base/containers/prefix_tree.h"
#include "load/pt/count/counts.h"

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

struct trace_tree {
    /* The values are code ids, but those of TREE_ROOT's children are indexes in `roots`. */
    struct prefix_tree stacks;

    struct trace_event_list events; /* those that are stored, since a tree can be very large */
    VEC(u64) counts;                /* one for each of those, for each node */
    TABLE(struct trace_root) roots;
    VEC(u32) callers; /* the code ids of the revealed callers, innermost first */
    VEC(struct trace_timed_sample) timed_samples;
};

void trace_tree_init(struct trace_tree *tree, struct trace_event_list events);
void trace_tree_deinit(struct trace_tree *tree);

/* Frees the memory that only adding nodes needs. */
void trace_tree_finish(struct trace_tree *tree);

/* Returns the root for the current level, adding it if it is new. */
u32 trace_tree_root(struct trace_tree *tree, u32 sample_key);

static inline u32 trace_tree_sample_key(const struct trace_tree *tree, u32 root)
{
    return tree->roots.items[tree->stacks.nodes.items[root].value].sample_key;
}

static inline void trace_tree_add_counts_of_new_node(struct trace_tree *tree)
{
    for (size_t i = 0; i < tree->events.count; i++)
        vec_push(&tree->counts, 0);
}

/* Returns the child with this code id, adding it if it is new. */
static inline u32 trace_tree_child(struct trace_tree *tree, u32 parent, u32 code_id)
{
    size_t known = tree->stacks.nodes.count;
    u32 child = prefix_tree_child(&tree->stacks, parent, code_id);
    if (child == known)
        trace_tree_add_counts_of_new_node(tree);
    return child;
}

static inline void trace_tree_count(struct trace_tree *tree, u32 node,
                                    const struct trace_counts *counts)
{
    u64 *sums = &tree->counts.items[(size_t)node * tree->events.count];
    for (size_t i = 0; i < tree->events.count; i++)
        sums[i] += counts->of[tree->events.items[i]];
}

/* The events that are not stored are 0. */
static inline struct trace_counts trace_tree_counts(const struct trace_tree *tree, u32 node)
{
    struct trace_counts counts = {0};
    const u64 *sums = &tree->counts.items[(size_t)node * tree->events.count];
    for (size_t i = 0; i < tree->events.count; i++)
        counts.of[tree->events.items[i]] = sums[i];
    return counts;
}

/*
 * Moves all of `from` into a tree that has no revealed callers, and leaves `from` empty. The nodes
 * go beneath one with the code id `truncated_id`, unless that is NO_ID.
 */
void trace_tree_graft(struct trace_tree *into, struct trace_tree *from, u32 truncated_id);
