/* How much each cost varies between the runs on one side of a comparison. Each input is a run. */
#pragma once

#include "profile/analysis/stats/group_tree.h"

struct variance {
    double of[COST_KINDS];
};

/* By input: the weight that the side has in it. The caller frees it. */
struct weight *weigh_runs(const struct selection *side);

/*
 * Sets `stats->run_variances` and `stats->whole_run_variance`. It leaves them unset if each side is
 * one run, or if `keys` keeps the runs apart so that no row is in several.
 */
struct variance *measure_run_variances(const struct selection *selection,
                                       const struct stats_keys *keys, const struct groups *groups,
                                       const struct group_tree *tree, double *of_whole);
