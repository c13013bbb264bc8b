/*
 * Rebuilds a profile's stacks and rows, given an edit for each location. The caller owns the edits.
 * All earlier ids of stacks and rows become invalid. It never fails.
 */
#pragma once

#include "profile/profile.h"

/*
 * The longest recursion that is collapsed, in frames. Longer cycles are rare, and the work for each
 * node grows with this limit.
 */
#define LONGEST_CYCLE 32

struct location_edit {
    u32 first, count; /* the range of `replacements` that takes its place; empty if hidden */
    /*
     * The range for when a stack begins here, which it does at its outermost location where this
     * range is not empty. Only a plan that `has_origins` uses it.
     */
    u32 first_as_origin, count_as_origin;
    bool hides_leaf; /* its innermost frame is hidden */
    bool is_focused; /* a stack is kept only if it has a focused location */
    bool is_ignored; /* a stack is dropped if it has an ignored location */
};

struct restack {
    struct location_edit *edits; /* by location */
    bool has_origins;            /* a stack that begins nowhere is dropped */
    VEC(u32) replacements;       /* locations */

    /*
     * A sequence of up to this many functions that repeats directly is kept once, which changes no
     * function's self or total cost: "main;a;b;a;b;c" becomes "main;a;b;c".
     */
    size_t longest_cycle;
};

void restack(struct profile *profile, const struct restack *plan);
