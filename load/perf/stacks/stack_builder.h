/*
 * Turns a sample into a stack of raw frames, whichever way it was recorded: a call chain, a copy of
 * the stack to unwind, an LBR call stack, or the sampled address alone.
 *
 * The leaf is kept apart from its callers, because it varies far more than they do. For a call
 * chain, the callers are found in a cache by a hash of their raw addresses, so a chain that has
 * been seen before costs one lookup however deep it is.
 */
#pragma once

#include "base/containers/prefix_tree.h"
#include "load/perf/stacks/user_frames.h"
#include "profile/load_plan.h"

/* The kernel's limit on frames, unless kernel.perf_event_max_stack was changed. */
#define USUAL_DEPTH_LIMIT 127

struct raw_stack {
    u32 callers; /* a node of the builder's tree */
    u32 leaf;    /* a raw frame */
};

/* A cached chain. It is identified by 111 bits of its hash: these 96, and 15 of its slot. */
struct cached_chain {
    u64 hash;
    u32 more_hash;
    u32 node_plus_one;
};

/* The part of a call chain that lies above the sampled address. */
struct callers {
    const u64 *entries;
    size_t count;
    enum cpu_mode mode; /* until a marker says otherwise */
};

/*
 * One sample whose stack is being built. The caller provides `sample`, whose arrays must be
 * aligned, and `exec_context`. stack_builder_start() computes the other fields.
 */
struct stack_job {
    struct perf_sample sample;
    struct exec_context exec_context;

    struct callers callers;
    enum cause cut;
    bool is_uprobe;
    struct cached_chain chain;
    u32 home_slot; /* NO_ID if the stack depends on more than the chain */
};

struct stack_builder {
    const struct perf_header *header;
    struct raw_frames raw_frames;
    struct prefix_tree tree; /* of raw frames */
    bool passed_usual_limit; /* some chain was longer, so one of that length is complete */
    bool is_ppc64;
    bool has_marks; /* some stack is a chain for repair_chains() */

    struct cached_chain *chains;
    struct stack_draft draft;
};

/* The builder borrows the header and the symbolizer, and must not be moved afterwards. */
void stack_builder_init(struct stack_builder *builder, const struct perf_header *header,
                        struct symbolizer *symbolizer, const struct load_plan *plan);
void stack_builder_deinit(struct stack_builder *builder);

void stack_builder_clear_caches(struct stack_builder *builder);

/* Afterwards no address can be resolved, and no stack can be built. */
void stack_builder_free_caches(struct stack_builder *builder);

/*
 * The work has two halves, and the first ends by prefetching what the second needs. Starting many
 * jobs before finishing any hides the cache misses.
 */
void stack_builder_start(struct stack_builder *builder, struct stack_job *job);
struct raw_stack stack_builder_finish(struct stack_builder *builder, const struct stack_job *job);
