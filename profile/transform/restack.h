/*
 * Builds a profile's stacks and rows anew, given what is to become of each location. The caller
 * owns the plan. All earlier ids of stacks and rows become invalid.
 */
#pragma once

#include "profile/profile.h"

/* In frames. Longer cycles are rare, and each node costs this many steps. */
#define LONGEST_CYCLE 32

struct location_fate {
    u32 first, count; /* the pieces that take its place; none if it is hidden */
    bool hides_leaf;  /* its innermost frame is not among them */
    bool is_wanted;   /* a stack is kept if it has such a location, */
    bool is_banned;   /* and no such one */
};

struct restack {
    struct location_fate *fates; /* by location */
    VEC(u32) pieces;             /* locations */

    /*
     * A run of up to this many functions that follows itself is kept once, which changes no
     * function's self or total cost: "main;a;b;a;b;c" becomes "main;a;b;c".
     */
    size_t longest_cycle;
};

void restack(struct profile *profile, const struct restack *plan);
