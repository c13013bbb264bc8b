/*
 * A trace's stacks with what ran in each, as a tree of labels.
 *
 * Stacks whose root is known go straight into the one tree that all threads share. The others wait
 * in a tree of their own, since each return from the outermost frame reveals a caller that belongs
 * above everything so far. That tree has a root for each level, and is grafted on at the end:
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
        u32 parent; /* NO_ID in a root, whose label is its place in `roots` */
        u32 label;
    } key;
    struct trace_counts counts;
};

struct trace_root {
    u32 sample_key, level;
};

/* A stay in one stack, for the views that go by time. */
struct trace_moment {
    u64 time, position;
    u32 node;
    struct trace_counts counts;
};

/* Zeroed: empty. */
struct trace_tree {
    TABLE(struct trace_node) nodes;
    TABLE(struct trace_root) roots;
    VEC(u32) callers; /* their labels, innermost first */
    VEC(struct trace_moment) moments;
};

void trace_tree_deinit(struct trace_tree *tree);

/* The root for the present level. */
u32 trace_tree_root(struct trace_tree *tree, u32 sample_key);

u32 trace_tree_find_child(struct trace_tree *tree, u32 parent, u32 label);

#define TRACE_GUESS_BITS 15

/*
 * The nodes that were found lately. A tree's own index is too large for the CPU's cache, but a
 * program stays for long in a small part of it. Any trees may share these, since each is checked.
 */
struct trace_guesses {
    u32 nodes[1 << TRACE_GUESS_BITS];
};

/* The child is added if it is new. */
static inline u32 trace_tree_child(struct trace_tree *tree, struct trace_guesses *guesses,
                                   u32 parent, u32 label)
{
    u32 mixed = parent * UINT32_C(0x9e3779b1) + label * UINT32_C(0x85ebca6b);
    u32 *guess = &guesses->nodes[mixed >> (32 - TRACE_GUESS_BITS)];
    const struct trace_node *nodes = tree->nodes.items;
    if (unlikely(*guess >= tree->nodes.count || nodes[*guess].key.parent != parent ||
                 nodes[*guess].key.label != label))
        *guess = trace_tree_find_child(tree, parent, label);
    return *guess;
}

/* Moves all of `from` into a tree without callers, beneath the label `cut` unless that is NO_ID. */
void trace_tree_graft(struct trace_tree *into, struct trace_tree *from, u32 cut);
