/*
 * How much each cost varies between the runs on one side of a comparison. Each input is a run.
 * Nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/rows.h"

struct variance {
    double of[COST_KINDS];
};

/* The weight that one side has in each input. The caller frees the array. */
struct weight *weigh_runs(const struct selection *side);

/*
 * Returns the variance of the change from the baseline for each of `rows`, and stores that of
 * the whole in `of_whole`. The caller frees the array. Returns NULL and stores nothing if each side
 * is a single run, or if `keys` keeps the runs apart so that no row is in several.
 */
struct variance *measure_run_variances(const struct selection *selection,
                                       const struct stats_keys *keys, const struct groups *groups,
                                       const struct stats_rows *rows, double *of_whole);
