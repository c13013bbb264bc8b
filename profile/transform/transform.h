/*
 * Edits a loaded profile in place, so that every output shows the same result. In order:
 *
 *     names           are simplified and rewritten
 *     focus, ignore   keep or drop whole stacks
 *     hide, show      take frames out of them
 *     show from       takes out the callers of a frame
 *     granularity     coarsens the frames that are left
 *     recursion       is collapsed
 *     root            adds a root frame to each stack
 *
 * A branch is filtered as if it were a stack of its source and target, and a branch chain as if it
 * were a stack of its sources. Branch chains can be filtered only if they were logged. The cost
 * follows the size of the stack tree, and is nothing for a zeroed `struct transforms`. That struct
 * owns its patterns and rules.
 */
#pragma once

#include "profile/analysis/stats/partition.h"
#include "profile/transform/frame_matcher.h"
#include "profile/transform/renamer.h"

/* Beside a bit for each filter, transform_profile() reports this one for the rules of --rename. */
#define MATCHED_RENAME BIT(FILTER_COUNT)

enum granularity {
    GRANULARITY_AS_LOADED,
    GRANULARITY_ADDRESS,
    GRANULARITY_LINE,
    GRANULARITY_FUNCTION,
    GRANULARITY_OBJECT, /* a run of frames in one object becomes one frame, which is named for it */
};

struct transforms {
    struct renaming renaming;
    struct pattern filters[FILTER_COUNT];
    enum granularity granularity;
    bool collapses_recursion;
    bool has_root;
    struct part_rule root;
    bool only_branches; /* leave the stacks as they are */
};

void transforms_deinit(struct transforms *transforms);

/* Adds what the transforms need to a plan. */
void transforms_plan(const struct transforms *transforms, struct load_plan *plan);

bool transforms_have_filters(const struct transforms *transforms);

/* Whether any of them can change or drop a stack. Adding a root does not count. */
bool transforms_edit_frames(const struct transforms *transforms);

/*
 * Call this after the last input is loaded, and before the profile is categorized. `matched` gets a
 * bit for each filter that matched some frame. Fails if an input lacks what a transform needs, or
 * if a rule of --rename is too slow.
 */
struct error *transform_profile(struct profile *profile, const struct transforms *transforms,
                                unsigned *matched);
