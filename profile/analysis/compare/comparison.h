/*
 * How a cost differs from its baseline, and whether noise alone could account for that.
 *
 * If nothing had changed, the samples of a cost in the two profiles would be two Poisson counts of
 * one true weight. The difference of their weights would then have a variance of about
 *
 *     before * period_after + after * period_before
 *
 * where each period is the mean weight of a sample, which is 0 for a trace. Where a side has
 * several runs, they show how much the cost really varies (see run_variance.h). That variance
 * includes the sampling variance, but a few runs can agree by chance, so the greater of the two is
 * used. A change is noise unless it is more than NOISE_DEVIATIONS standard deviations.
 *
 * A change is a plain value, and nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/stats.h"

#define NOISE_DEVIATIONS 3

struct change {
    u64 before; /* the baseline's value, as scaled */
    i64 amount;
    bool is_noise;
    bool is_sampling_noise; /* it would be noise even if the runs did not vary */
    double sampling_noise;  /* the largest amount that would be */

    double period_before, period_after, run_variance; /* what the noise is computed from */
};

static inline u64 magnitude(i64 amount)
{
    return amount < 0 ? -(u64)amount : (u64)amount;
}

/* The selection must have a baseline, whose weight is `old`. `run_variance` may be 0. */
struct change compare_weights(const struct selection *selection, struct weight old,
                              struct weight new, double run_variance);

/* The statistics must have a baseline. */
struct change stats_change(const struct stats *stats, u32 row, enum cost_kind kind);
struct change stats_whole_change(const struct stats *stats);

/* Compares two other values, with the periods and the run variance of `change`. */
struct change change_between(struct change change, u64 before, u64 after);
