/*
 * Self and total cost, grouped by any keys. A group's self cost is that of the stacks that end in
 * it. Its total is that of the stacks that pass through it, each counted once however often it
 * does.
 *
 * What costs more to know is computed apart from this, for those who ask: see relatives.h and
 * spread.h.
 */
#pragma once

#include "profile/analysis/compare/run_variance.h"
#include "profile/analysis/stats/group_tree.h"

struct chain_shape {
    u64 chains; /* the distinct ones that it is in */
    u32 least_depth, greatest_depth;
    double mean_depth;       /* each frame counting by the weight of its stack */
    u32 recursion;           /* the most of its frames in one stack */
    struct weight recursive; /* of the stacks that have more than one */
};

/* What branch stacks say of a group. A branch belongs to the real function that it is in. */
struct branch_traffic {
    struct branch_counts out;
    u64 calls_in, calls_out;
    bool unknown_in, unknown_out; /* some were of unknown kind, and might have been calls */
    bool is_touched;              /* by either end of any branch */
};

/* A row is a cell of the tree. Each array is by row, and NULL if the profile has no such thing. */
struct stats {
    const struct selection *selection;
    struct groups groups;
    struct group_tree tree;

    struct cost *costs;
    struct cost *baseline_costs;
    struct variance *run_variances; /* of the change from the baseline, as several runs show it */
    double whole_run_variance;
    VEC(struct cost *) other_costs; /* for each selection that was added */
    struct chain_shape *shapes;
    struct branch_traffic *branches;

    u32 calls_event; /* of a trace, or NO_ID */
    u64 *calls;
};

/*
 * The selection must outlast the statistics. If it has a baseline, names that stand for the same
 * function share a row: see name_matching.h.
 */
void stats_init(struct stats *stats, const struct selection *selection,
                const struct stats_keys *keys);
void stats_deinit(struct stats *stats);

/* Sets another event beside the first. Returns its costs, which the statistics own. */
const struct cost *stats_add_selection(struct stats *stats, const struct selection *selection);

static inline const struct frame_group *stats_frame(const struct stats *stats, u32 row)
{
    return &stats->groups.frames.items[stats->tree.cells.items[row].group];
}

static inline const struct context *stats_context(const struct stats *stats, u32 row)
{
    return &stats->groups.contexts.list.items[stats->tree.cells.items[row].slice];
}

/* By their keys alone. */
int stats_compare_keys(const struct stats *stats, u32 a, u32 b);

typedef VEC(u32) row_list;

/*
 * The rows that are listed and have something to show, heaviest first by that kind of cost. With a
 * baseline, those that changed the most in it come first instead. The caller deinits the list.
 */
row_list stats_rank(const struct stats *stats, enum cost_kind kind);
