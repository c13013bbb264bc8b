/*
 * Formats the names of a call tree's nodes in a chosen style, and interns them. Each location and
 * context is formatted once, on first use. The namer borrows all that it is given, and nothing here
 * fails.
 */
#pragma once

#include "base/io/out.h"
#include "profile/profile.h"

struct name_style {
    bool pid, tid;                            /* add these to the thread's name */
    bool mark_kernel, mark_jit, mark_inlined; /* with _[k], _[j] and _[i] */
    bool addresses;                           /* show the address of a frame that has no name */
    bool all_addresses;                       /* show the address of every frame */
    bool lines;

    bool categories; /* tell names apart by their functions' categories too */
    bool states;     /* add up how long each node's threads were in each state */
    bool folded;     /* escape names for folded text, and merge those with equal text */

    /* Merge names with equal text in any style, since a rebuild changes what is inlined. */
    bool by_spelling;
    bool reverse; /* merge stacks from their leaves */
    bool in_time; /* a flame chart: keep each thread's samples in order of time */
    bool by_cpu;  /* in a flame chart, follow each CPU instead of each thread */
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

/* The names of one location's frames, outermost first. */
struct name_run {
    u32 first, count; /* a range of the namer's `runs` */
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

void node_namer_init(struct node_namer *namer, node_name_table *names, struct interner *texts,
                     const struct profile *profile, const struct name_style *style);
void node_namer_deinit(struct node_namer *namer);

/*
 * The name at the root of a context's stacks: that of --root, or else the thread's. It can be
 * NO_ID.
 */
u32 node_namer_thread(struct node_namer *namer, u32 context);

struct name_run node_namer_format_location(struct node_namer *namer, u32 location);

static inline struct name_run node_namer_location(struct node_namer *namer, u32 location)
{
    struct name_run run = namer->of_location[location];
    return run.count ? run : node_namer_format_location(namer, location);
}
