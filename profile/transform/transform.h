/*
 * Changes to a loaded profile that every output then shows alike. In order:
 *
 *     focus, ignore   keep or drop whole stacks
 *     hide            takes frames out of them
 *     granularity     blurs the frames that are left
 *     recursion       is folded up
 *     root            says what each stack hangs from
 *
 * A branch counts as a stack of its two ends, and a chain as one of its entries' sources; to be
 * filtered, chains need the log of branches. The cost follows the size of the stack tree, and is
 * nothing for a zeroed `struct transforms`.
 */
#pragma once

#include "base/pattern.h"
#include "profile/analysis/stats/partition.h"

/* Each is tried on a frame's function, its source file and its object's path, as in pprof. */
enum frame_filter { FILTER_FOCUS, FILTER_IGNORE, FILTER_HIDE, FILTER_COUNT };

enum granularity {
    GRAIN_AS_LOADED,
    GRAIN_ADDRESS,
    GRAIN_LINE,
    GRAIN_FUNCTION,
    GRAIN_OBJECT, /* a run of frames in one object becomes one frame, which is named for it */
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

/* Adds what they need to a plan. */
void transforms_plan(const struct transforms *transforms, struct load_plan *plan);

bool transforms_have_filters(const struct transforms *transforms);

/*
 * Comes after the last input, and before categories are given. `matched` gets a bit for each
 * filter that matched some frame. Fails if an input lacks what a transform needs.
 */
struct error *transform_profile(struct profile *profile, const struct transforms *transforms,
                                unsigned *matched);
