/*
 * Spells the labels of a call tree, and stores them in it. Each location and context is spelled
 * once, when first met. The labeller borrows all that it is given.
 */
#pragma once

#include "profile/analysis/call_tree.h"

struct label_run {
    u32 first, count; /* in labeller.runs */
};

struct labeller {
    struct call_tree *calls;
    const struct profile *profile;
    const struct label_style *style;
    struct label_run *of_location;
    u32 *of_context;
    VEC(u32) runs;
    struct out text;
};

void labeller_init(struct labeller *labeller, struct call_tree *calls,
                   const struct profile *profile, const struct label_style *style);
void labeller_deinit(struct labeller *labeller);

/* The label of a context's root if roots were chosen, and else of its thread. Or NO_ID. */
u32 labeller_thread(struct labeller *labeller, u32 context);

struct label_run labeller_spell_location(struct labeller *labeller, u32 location);

static inline struct label_run labeller_location(struct labeller *labeller, u32 location)
{
    struct label_run run = labeller->of_location[location];
    return run.count ? run : labeller_spell_location(labeller, location);
}
