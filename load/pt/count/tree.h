/*
 * The call tree of a trace. A node is a stack of callers. It has a table of the code that ran
 * directly beneath it, with the counts of that code and the nodes that it called. A program stays
 * in one function for a while, so these small tables are much faster than a single large one.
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

#include "base/containers/arena.h"
#include "base/containers/table.h"
#include "load/pt/count/counts.h"

/* Some code, and the node of its callers. */
struct trace_stack {
    u32 callers, code_id;
};

/*
 * There are millions of entries, and few have large counts. So when a count does not fit, it is
 * moved to the entry's carry, and the entry counts on from 0.
 */
struct trace_entry {
    u32 code_id_plus_one; /* 0 in a free slot */
    u32 callees : 31;     /* the node for what this code called, or 0 if there is none */
    u32 has_carry : 1;
    u16 counts[]; /* one for each of the tree's events */
};

struct trace_carry {
    struct trace_stack key;
    struct trace_counts counts;
};

/* A node's table has one of a fixed series of capacities. */
#define TRACE_CAPACITY_COUNT 56

/* Parents come before their children. */
struct trace_node {
    struct trace_stack stack; /* in a root, `callers` is NO_ID and `code_id` indexes `roots` */
    u32 count, capacity;
    u8 *entries; /* open addressing by code id */
};

struct trace_root {
    struct trace_root_key {
        u32 sample_key, level;
    } key;
    u32 node;
};

/*
 * What ran with one stack at one time, for the timeline. `position` orders the samples. In a
 * timeline of calls each is one call, and its only count is the call's time.
 */
struct trace_timed_sample {
    u64 time;
    u64 position : 63;
    u64 is_continuation : 1; /* see trace_timeline_continue() */
    struct trace_stack stack;
    struct trace_counts counts;
};

/* A tree that is zeroed, apart from its `events`, is empty. */
struct trace_tree {
    struct trace_event_list events; /* only these are stored, since a tree can be very large */
    VEC(struct trace_node) nodes;
    size_t entry_count;
    TABLE(struct trace_carry) carries;
    struct arena tables;
    void *outgrown[TRACE_CAPACITY_COUNT]; /* by capacity: a linked list of tables to use again */
    TABLE(struct trace_root) roots;
    VEC(u32) callers; /* the code ids of the revealed callers, innermost first */
    VEC(struct trace_timed_sample) timed_samples;
};

/* Leaves the tree empty. */
void trace_tree_deinit(struct trace_tree *tree);

/* Returns the root for the current level, adding it if it is new. */
u32 trace_tree_root(struct trace_tree *tree, u32 sample_key);

static inline size_t trace_entry_size(const struct trace_tree *tree)
{
    return sizeof(struct trace_entry) + round_up(tree->events.count * sizeof(u16), sizeof(u32));
}

static inline struct trace_entry *trace_tree_slot(const struct trace_tree *tree,
                                                  const struct trace_node *node, u32 slot)
{
    return (void *)(node->entries + slot * trace_entry_size(tree));
}

static inline u32 trace_node_first_probe(const struct trace_node *node, u32 code_id)
{
    return (u64)(code_id * UINT32_C(0x9e3779b1)) * node->capacity >> 32;
}

/* Gives a node an empty table with room for `count` entries. The node must have no entries yet. */
void trace_tree_make_table(struct trace_tree *tree, struct trace_node *node, u32 count);

/* The slow path of trace_tree_entry(). */
struct trace_entry *trace_tree_add_entry(struct trace_tree *tree, struct trace_stack stack);

/* Adds the entry if it is new. The pointer is valid until its node gets another. */
static inline struct trace_entry *trace_tree_entry(struct trace_tree *tree,
                                                   struct trace_stack stack)
{
    const struct trace_node *node = &tree->nodes.items[stack.callers];
    u32 probe = trace_node_first_probe(node, stack.code_id);
    for (u32 left = node->count; left--; probe = probe + 1 == node->capacity ? 0 : probe + 1) {
        struct trace_entry *entry = trace_tree_slot(tree, node, probe);
        if (entry->code_id_plus_one == stack.code_id + 1)
            return entry;
        if (!entry->code_id_plus_one)
            break;
    }
    return trace_tree_add_entry(tree, stack);
}

/* Returns the node for what the stack's code calls, adding it if it is new. */
static inline u32 trace_tree_callees(struct trace_tree *tree, struct trace_stack stack)
{
    struct trace_entry *entry = trace_tree_entry(tree, stack);
    if (!entry->callees) {
        entry->callees = tree->nodes.count;
        vec_push(&tree->nodes, {.stack = stack});
    }
    return entry->callees;
}

/* The slow path of trace_tree_count(). `index` is among the tree's events. */
void trace_tree_carry(struct trace_tree *tree, struct trace_stack stack, struct trace_entry *entry,
                      size_t index, u64 count);

static ALWAYS_INLINE void trace_tree_count(struct trace_tree *tree, struct trace_stack stack,
                                           const struct trace_counts *counts)
{
    struct trace_entry *entry = trace_tree_entry(tree, stack);
    for (size_t i = 0; i < tree->events.count; i++) {
        u64 count = counts->of[tree->events.items[i]];
        if (unlikely(count > (u64)UINT16_MAX - entry->counts[i]))
            trace_tree_carry(tree, stack, entry, i, count);
        else
            entry->counts[i] += count;
    }
}

/* `callers` is the node that has the entry. The events that are not stored are 0. */
static inline struct trace_counts trace_tree_counts(const struct trace_tree *tree, u32 callers,
                                                    const struct trace_entry *entry)
{
    struct trace_counts counts = {0};
    if (unlikely(entry->has_carry)) {
        struct trace_stack stack = {callers, entry->code_id_plus_one - 1};
        counts = tree->carries.items[table_find(&tree->carries, &stack)].counts;
    }
    for (size_t i = 0; i < tree->events.count; i++)
        counts.of[tree->events.items[i]] += entry->counts[i];
    return counts;
}

/*
 * Moves all of `from` into a tree that has no revealed callers, and leaves `from` empty. The nodes
 * go beneath one with the code id `truncated_id`, unless that is NO_ID.
 */
void trace_tree_graft(struct trace_tree *into, struct trace_tree *from, u32 truncated_id);

/* Counts all code of `from` beneath the roots of `into`. Neither may have revealed callers. */
void trace_tree_flatten(struct trace_tree *into, const struct trace_tree *from);
