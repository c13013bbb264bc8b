#include "profile/comparison.h"

#include <math.h>

/* The value that one sample of `weight` stands for, or failing any, one of the whole selection. */
static double mean_period(const struct selection *selection, struct weight weight)
{
    const struct event *event = selection_event(selection);
    if (event->is_exact)
        return 0;
    if (!event->counts_samples) /* then each unit is taken for one */
        return pow(10, selection_decimals(selection));
    weight = weight.samples ? weight : selection->total;
    weight = weight.samples ? weight : event->recorded; /* if the filters left this side nothing */
    return (double)selection_value(selection, weight) / (double)MAX(weight.samples, 1);
}

struct change stats_change(const struct stats *stats, u32 row, enum cost_kind kind)
{
    const struct selection *selection = stats->selection;
    struct weight old = stats->baseline_costs[row].of[kind], new = stats->costs[row].of[kind];
    u64 before = selection_baseline_value(selection, old), after = selection_value(selection, new);
    double period_before = mean_period(selection->baseline, old) * selection_scale(selection);
    double variance = (double)before * mean_period(selection, new) + (double)after * period_before;
    i64 amount = (i64)(after - before);
    return (struct change){before, amount,
                           fabs((double)amount) <= NOISE_DEVIATIONS * sqrt(variance)};
}

static int compare_own_growth(const void *a, const void *b, void *stats)
{
    u32 x = *(const u32 *)a, y = *(const u32 *)b;
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        i64 x_amount = stats_change(stats, x, kind).amount,
            y_amount = stats_change(stats, y, kind).amount;
        if (x_amount != y_amount)
            return COMPARE(y_amount, x_amount);
    }
    return stats_compare_keys(stats, x, y);
}

growth_list find_growth(const struct selection *selection)
{
    struct stats stats;
    stats_init(&stats, selection,
               &(struct stats_keys){.list = {KEY_FUNCTION}, .count = 1, .only_code = true});
    row_list rows = stats_rank(&stats, COST_SELF);
    vec_sort(&rows, compare_own_growth, &stats);

    double whole = (double)selection_baseline_value(selection, selection->baseline->total);
    growth_list list = {0};
    vec_foreach (row, &rows) {
        struct change change = stats_change(&stats, *row, COST_TOTAL);
        if (change.amount > 0 && !change.is_noise)
            vec_push(&list, {stats_frame(&stats, *row)->key.function,
                             whole ? 100 * (double)change.amount / whole : INFINITY});
    }
    vec_deinit(&rows);
    stats_deinit(&stats);
    return list;
}
