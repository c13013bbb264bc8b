/*
 * Spells the names of a call tree, and stores them in it. Each location and context is spelled
 * once, when first met. The namer borrows all that it is given.
 */
#pragma once

#include "base/io/out.h"
#include "profile/profile.h"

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

/* Adds what this style needs to a plan. */
void name_style_plan(const struct name_style *style, struct load_plan *plan);

struct node_name {
    u32 text; /* in `texts`: valid UTF-8, with no control characters */
    u32 kind;
    text_id category; /* in the profile; NO_ID for a thread, or if the style has none */
};

typedef TABLE(struct node_name) node_name_table;

struct name_run {
    u32 first, count; /* in namer.runs */
};

struct node_namer {
    node_name_table *names;
    struct interner *texts;
    const struct profile *profile;
    const struct name_style *style;
    struct name_run *of_location;
    u32 *of_context;
    VEC(u32) runs;
    struct out text;
};

void node_namer_init(struct node_namer *node_namer, node_name_table *names, struct interner *texts,
                     const struct profile *profile, const struct name_style *style);
void node_namer_deinit(struct node_namer *node_namer);

/* The name of a context's root if roots were chosen, and else of its thread. Or NO_ID. */
u32 node_namer_thread(struct node_namer *node_namer, u32 context);

struct name_run node_namer_spell_location(struct node_namer *node_namer, u32 location);

static inline struct name_run node_namer_location(struct node_namer *node_namer, u32 location)
{
    struct name_run run = node_namer->of_location[location];
    return run.count ? run : node_namer_spell_location(node_namer, location);
}
