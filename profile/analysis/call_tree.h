/*
 * A profile as people read it: one tree of names, from thread names at the root out to inlined
 * functions at the leaves. Stacks that read the same are one path. Folded text and flamegraphs are
 * two ways to print it.
 */
#pragma once

#include "profile/selection.h"

struct name_style {
    bool pid, tid;                            /* after the thread's name */
    bool mark_kernel, mark_jit, mark_inlined; /* with _[k], _[j] and _[i] */
    bool addresses;                           /* on frames without a name */
    bool all_addresses;                       /* and on the others */
    bool lines;

    bool categories;  /* tell names apart by their functions' categories too */
    bool folded;      /* spell names for folded text, and tell them apart by spelling alone */
    bool by_spelling; /* by spelling alone in any style, since a rebuild changes what is inlined */
    bool reverse;     /* merge stacks from their leaves */
    bool in_time;     /* keep each thread's samples in order, and merge only neighbours */
    bool by_cpu;      /* in time: each CPU's instead */
};

enum node_kind {
    NODE_USER = CODE_USER,
    NODE_KERNEL = CODE_KERNEL,
    NODE_JIT = CODE_JIT,
    NODE_WAKER = CODE_WAKER,
    NODE_INLINED,
    NODE_UNNAMED,
    NODE_THREAD,
    NODE_KINDS
};

struct node_name {
    u32 text; /* in `texts`: valid UTF-8, with no control characters */
    u32 kind;
    text_id category; /* in the profile; NO_ID for a thread, or if the style has none */
};

struct call_tree {
    /* Of names. In time, a leaf with NO_ID holds its parent's own weight. */
    struct prefix_tree tree;
    TABLE(struct node_name) node_names;
    struct interner texts;
    VEC(struct weight) self;       /* by node */
    VEC(struct weight) other_self; /* likewise, of the selection's divisor or else its baseline */
};

/* Adds what this style needs to a plan. */
void name_style_plan(const struct name_style *style, struct load_plan *plan);

void call_tree_init(struct call_tree *calls, const struct selection *selection,
                    const struct name_style *style);
void call_tree_deinit(struct call_tree *calls);

static inline const struct node_name *call_tree_name(const struct call_tree *calls, u32 node)
{
    return &calls->node_names.items[calls->tree.nodes.items[node].value];
}

static inline struct span call_tree_text(const struct call_tree *calls, u32 node)
{
    return calls->texts.entries.items[call_tree_name(calls, node)->text];
}

/* Whether some stacks of the baseline hang from a root that reads the same as one of the others. */
bool call_tree_shares_roots(const struct profile *profile, const struct name_style *style);

/* For each name, its place in order of text. The caller frees the array. */
u32 *call_tree_name_ranks(const struct call_tree *calls);
