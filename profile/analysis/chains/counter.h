/*
 * Fills in a chain report, in two steps. First the caller adds up each group's counts, and the
 * groups are ranked. Then it walks the distinct chains as a tree, so that chains which begin alike
 * are counted together as far as they agree:
 *
 *     a b c   5 times        enter(1, a, 7)  enter(2, b, 7)  enter(3, c, 5)  end(5)
 *     a b d   2 times                                        enter(3, d, 2)  end(2)
 */
#pragma once

#include "profile/analysis/chains/grouping.h"

struct chain_counter {
    struct chain_report *report;
    const struct profile *profile;
    const struct grouping *grouping;
    struct chain_limits limits;
    struct branch_counts *counts; /* by group of the grouping; the caller adds to these */
    u32 *rank_of;                 /* likewise: its index in the report's `groups` */

    /* The rest is private. Depths count from 1, and groups are given by their ranks. */
    VEC(u32) path;
    VEC(u64) paired_on_path; /* by depth: a bit for each paired group up to there */
    u32 *first_depth;        /* by group: where it first occurs, if it is on the path at all */
    u32 last_depth[PAIRED_GROUP_LIMIT];
    u32 least_distance[PAIRED_GROUP_LIMIT][PAIRED_GROUP_LIMIT]; /* by later, then earlier; or 0 */
    VEC(struct undone_change) changes; /* to the last two, which are undone as the path shrinks */
    TABLE(struct cost_bucket) costs;
    bool has_dropped; /* the last of the `limits.frequent` chains is the least that is kept */
};

/* The counter borrows its arguments. */
struct chain_counter *chain_counter_create(const struct profile *profile,
                                           const struct grouping *grouping,
                                           struct chain_limits limits);

/* Ends the first step. */
void chain_counter_rank(struct chain_counter *counter);

/* Makes a group the last of the path, at this depth. `count` chains begin with that path. */
void chain_counter_enter(struct chain_counter *counter, u32 depth, u32 group, u64 count);

/* `count` chains are exactly the path, and together cost `cycles`. */
void chain_counter_end(struct chain_counter *counter, u64 count, u64 cycles);

/* Adds `count` chains that each have this cost to the curve. */
void chain_counter_add_cost(struct chain_counter *counter, u64 cost, u64 count);

/* Destroys the counter, and gives its report to the caller. */
struct chain_report *chain_counter_finish(struct chain_counter *counter);
