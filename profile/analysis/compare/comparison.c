#include "profile/analysis/compare/comparison.h"

#include <math.h>

/*
 * The mean value of a sample in `weight`. If that has no samples, the mean of the whole selection.
 */
static double mean_period(const struct selection *selection, struct weight weight)
{
    const struct event *event = selection_event(selection);
    if (event->is_exact)
        return 0;
    if (!event->counts_samples) /* assume a sample for each unit */
        return pow(10, selection_decimals(selection));
    weight = weight.samples ? weight : selection->total;
    weight = weight.samples ? weight : event->recorded; /* if the filters left this side nothing */
    return (double)selection_value(selection, weight) / (double)MAX(weight.samples, 1);
}

struct change change_between(struct change change, u64 before, u64 after)
{
    double variance = (double)before * change.period_after + (double)after * change.period_before;
    change.before = before;
    change.amount = (i64)(after - before);
    double size = fabs((double)change.amount);
    change.sampling_noise = NOISE_DEVIATIONS * sqrt(variance);
    change.is_sampling_noise = size <= change.sampling_noise;
    change.is_noise = size <= NOISE_DEVIATIONS * sqrt(MAX(variance, change.run_variance));
    return change;
}

struct change compare_weights(const struct selection *selection, struct weight old,
                              struct weight new, double run_variance)
{
    struct change change = {
        .period_before = mean_period(selection->baseline, old) * selection_scale(selection),
        .period_after = mean_period(selection, new),
        .run_variance = run_variance,
    };
    return change_between(change, selection_baseline_value(selection, old),
                          selection_value(selection, new));
}

struct change stats_change(const struct stats *stats, u32 row, enum cost_kind kind)
{
    return compare_weights(stats->selection, stats->baseline_costs[row].of[kind],
                           stats->costs[row].of[kind],
                           stats->run_variances ? stats->run_variances[row].of[kind] : 0);
}

struct change stats_whole_change(const struct stats *stats)
{
    const struct selection *selection = stats->selection;
    return compare_weights(selection, selection->baseline->total, selection->total,
                           stats->whole_run_variance);
}
