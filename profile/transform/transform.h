/*
 * Edits a loaded profile in place, so that every output shows the same result. In order:
 *
 *     focus, ignore   keep or drop whole stacks
 *     hide            takes frames out of them
 *     granularity     coarsens the frames that are left
 *     recursion       is collapsed
 *     root            adds a root frame to each stack
 *
 * A branch is filtered as if it were a stack of its source and target, and a branch chain as if it
 * were a stack of its sources. Branch chains can be filtered only if they were logged. The cost
 * follows the size of the stack tree, and is nothing for a zeroed `struct transforms`. That struct
 * owns its patterns.
 */
#pragma once

#include "base/pattern.h"
#include "profile/analysis/stats/partition.h"

/*
 * Each filter is tried on a frame's function, its source file and its object's path, as in pprof.
 */
enum frame_filter { FILTER_FOCUS, FILTER_IGNORE, FILTER_HIDE, FILTER_COUNT };

enum granularity {
    GRANULARITY_AS_LOADED,
    GRANULARITY_ADDRESS,
    GRANULARITY_LINE,
    GRANULARITY_FUNCTION,
    GRANULARITY_OBJECT, /* a run of frames in one object becomes one frame, which is named for it */
};

struct transforms {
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

/*
 * Call this after the last input is loaded, and before the profile is categorized. `matched` gets a
 * bit for each filter that matched some frame. Fails if an input lacks what a transform needs.
 */
struct error *transform_profile(struct profile *profile, const struct transforms *transforms,
                                unsigned *matched);
