/*
 * Turns a sample into a stack of sites, whichever way it was recorded: a call chain, a copy of the
 * stack to unwind, an LBR call stack, or the sampled address alone.
 *
 * The leaf is kept apart from its callers, because it varies far more than they do. For a call
 * chain, the callers are found in a cache by a hash of their raw addresses, so a chain that has
 * been seen before costs one lookup however deep it is.
 */
#pragma once

#include "base/prefix_tree.h"
#include "parser/perfdata/header.h"
#include "profile/load/sites.h"

/* The kernel's limit on frames, unless kernel.perf_event_max_stack was changed. */
#define USUAL_DEPTH_LIMIT 127

struct raw_stack {
    u32 callers; /* a node of the builder's tree */
    u32 leaf;    /* a site */
};

struct stack_builder {
    const struct perf_header *header;
    struct sites sites;
    struct prefix_tree tree; /* of sites */
    bool rebuilds_callers;   /* from calls and returns, where there is no call chain */
    bool passed_usual_limit; /* some chain was longer, so one of just that length is not cut */

    struct known_chain *chains;
    VEC(u32) frames; /* of the stack in hand, leaf first */
};

void stack_builder_init(struct stack_builder *builder, const struct perf_header *header,
                        struct symbolizer *symbolizer, unsigned details);
void stack_builder_deinit(struct stack_builder *builder);

/* Empties the caches. */
void stack_builder_forget(struct stack_builder *builder);

/* The sample's words must be aligned. */
struct raw_stack stack_builder_add(struct stack_builder *builder, const struct perf_sample *sample,
                                   const struct vantage *vantage);
