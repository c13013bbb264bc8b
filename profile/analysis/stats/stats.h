/*
 * Self and total cost, grouped by any keys. A group's self cost is that of the stacks that end in
 * it. Its total is that of the stacks that pass through it, each counted once however often it does
 * so.
 *
 * Results that are more expensive are computed separately: see callers_callees.h and imbalance.h.
 * The statistics own their arrays and borrow their selection. Nothing here fails.
 */
#pragma once

#include "profile/analysis/compare/run_variance.h"
#include "profile/analysis/stats/group_tree.h"

/* Where a row occurs in call chains. */
struct chain_shape {
    u64 chains; /* how many distinct call chains contain it */
    u32 least_depth, greatest_depth;
    double mean_depth;       /* weighted by the weight of each frame's stack */
    u32 recursion;           /* the most times that it occurs in one stack */
    struct weight recursive; /* the weight of the stacks in which it occurs more than once */
};

/* What branch stacks say of a group. A branch belongs to the real function that it is in. */
struct branch_traffic {
    struct branch_counts out;
    u64 calls_in, calls_out;
    bool unknown_in, unknown_out; /* some were of unknown kind, and might have been calls */
    bool is_touched;              /* it is the source or the target of some branch */
};

/* Each array is indexed by row, and is NULL if the profile lacks its data. */
struct stats {
    const struct selection *selection;
    struct pool *pool; /* or NULL */
    struct groups groups;
    struct stats_rows rows;
    struct group_tree tree; /* empty until stats_find_chains() */

    struct cost *costs;
    struct cost *baseline_costs;
    struct variance *run_variances; /* of the change from the baseline, as several runs show it */
    double whole_run_variance;
    VEC(struct cost *) other_costs; /* for each selection that was added */
    struct chain_shape *shapes;     /* NULL until stats_measure_shapes() */
    struct branch_traffic *branches;

    u32 calls_event; /* the event that counts a trace's calls, or NO_ID */
    u64 *calls;
};

/*
 * The selection and the pool, which may be NULL, must outlive the statistics. If there is a
 * baseline, names that stand for the same function share a row: see name_matching.h.
 */
void stats_init(struct stats *stats, const struct selection *selection,
                const struct stats_keys *keys, struct pool *pool);
void stats_deinit(struct stats *stats);

/* Builds `tree`, which callers and callees, durations and shapes all need. */
void stats_find_chains(struct stats *stats);
void stats_measure_shapes(struct stats *stats);

/* Computes the costs of one more event for the same rows. The statistics own the result. */
const struct cost *stats_add_selection(struct stats *stats, const struct selection *selection);

static inline const struct frame_group *stats_frame(const struct stats *stats, u32 row)
{
    return &stats->groups.frames.items[stats->rows.list.items[row].frame_group];
}

static inline const struct context *stats_context(const struct stats *stats, u32 row)
{
    return &stats->groups.contexts.list.items[stats->rows.list.items[row].context_group];
}

/* Orders two rows by their keys alone. */
int stats_compare_keys(const struct stats *stats, u32 a, u32 b);

typedef VEC(u32) row_list;

/*
 * The rows that are listed and have something to show, heaviest first by that kind of cost. With a
 * baseline, those that changed the most in it come first instead. The caller deinits the list.
 */
row_list stats_rank(const struct stats *stats, enum cost_kind kind);
