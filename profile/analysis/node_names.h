/*
 * Spells the names of a call tree, and stores them in it. Each location and context is spelled
 * once, when first met. The namer borrows all that it is given.
 */
#pragma once

#include "profile/analysis/call_tree.h"

struct name_run {
    u32 first, count; /* in namer.runs */
};

struct node_namer {
    struct call_tree *calls;
    const struct profile *profile;
    const struct name_style *style;
    struct name_run *of_location;
    u32 *of_context;
    VEC(u32) runs;
    struct out text;
};

void node_namer_init(struct node_namer *node_namer, struct call_tree *calls,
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
