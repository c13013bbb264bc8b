/*
 * How a cost differs from its baseline, and whether sampling alone could account for that.
 *
 * If nothing had changed, the samples of a cost in the two profiles would be two Poisson counts of
 * one true weight. The difference of their weights would then have a variance of about
 *
 *     before * period_after + after * period_before
 *
 * with each period the mean weight of a sample, which is 0 for a trace. A change is noise unless it
 * is more than NOISE_DEVIATIONS standard deviations.
 */
#pragma once

#include "profile/stats.h"

#define NOISE_DEVIATIONS 3

struct change {
    u64 before; /* the baseline's value, as scaled */
    i64 amount;
    bool is_noise;
};

static inline u64 magnitude(i64 amount)
{
    return amount < 0 ? -(u64)amount : (u64)amount;
}

/* The statistics must have a baseline. */
struct change stats_change(const struct stats *stats, u32 row, enum cost_kind kind);

struct growth {
    text_id function;
    double percent; /* of the baseline's whole weight */
};

typedef VEC(struct growth) growth_list;

/*
 * The functions whose totals grew beyond noise. Those that grew the most in themselves come first,
 * since the others are mostly their callers. The caller deinits the list.
 */
growth_list find_growth(const struct selection *selection);
