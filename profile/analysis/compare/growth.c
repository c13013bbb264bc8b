#include "profile/analysis/compare/growth.h"

#include "profile/analysis/compare/call_changes.h"
#include "profile/analysis/compare/comparison.h"

#include <math.h>

/* A function is only an ancestor if its callees explain more than this much of its growth. */
#define INHERITED_FRACTION 0.75

/*
 * A cost keeps pace with the whole if its own rate of growth is within this factor of the whole's.
 */
#define PACE_FACTOR 1.5

/*
 * Growth counts as uniform while the costs that do not keep pace deviate by at most this fraction
 * of the whole growth.
 */
#define UNEVEN_FRACTION 0.3

static double percent_of_before(double amount, struct change change)
{
    return change.before ? 100 * amount / (double)change.before : INFINITY;
}

static enum exemption exemption_of(struct change change)
{
    if (change.amount <= 0 || change.is_sampling_noise)
        return EXEMPT_SAMPLING;
    return change.is_noise ? EXEMPT_RUNS : EXEMPT_NONE;
}

static u64 value_after(struct change change)
{
    return change.before + (u64)change.amount;
}

/* The change that would be left if the baseline's value had been greater by `more`. */
static struct change change_beyond(struct change change, double more)
{
    double before = fmin(fmax(round((double)change.before + more), 0), (double)(INT64_MAX / 2));
    return more ? change_between(change, (u64)before, value_after(change)) : change;
}

static void add_function(struct growth_report *report, const struct stats *stats, u32 row,
                         double moved, double inherited)
{
    struct change total = stats_change(stats, row, COST_TOTAL), whole = stats_whole_change(stats);
    if (exemption_of(total) == EXEMPT_SAMPLING)
        return;
    struct change net = change_beyond(total, moved);
    bool has_moved = exemption_of(net) == EXEMPT_SAMPLING;
    double amount = (double)(has_moved ? total.amount : net.amount),
           own = fmin(amount, (double)net.amount - inherited);
    /* A function that grew in itself is to blame even if its callees grew more. */
    struct change self = stats_change(stats, row, COST_SELF);
    own = fmax(own, fmin(amount, (double)self.amount));
    bool is_to_blame = own > (1 - INHERITED_FRACTION) * amount &&
                       (exemption_of(self) == EXEMPT_NONE ||
                        exemption_of(change_beyond(net, amount - own)) != EXEMPT_SAMPLING);
    vec_push(&report->functions,
             {.function = stats_frame(stats, row)->key.function,
              .percent = percent_of_before(amount, whole),
              .rate = percent_of_before(amount, has_moved ? total : net),
              .exemption = has_moved ? EXEMPT_MOVED : exemption_of(net),
              .own_percent = 100 * own / (double)(whole.before ? whole.before : value_after(whole)),
              .is_ancestor = !is_to_blame,
              .share = (double)value_after(total) / (double)value_after(whole)});
}

/* How far a cost is from growing at the rate of the whole, or 0 if it keeps pace. */
static double distance_from_pace(struct change change, struct change whole)
{
    double expected = (double)change.before * (double)whole.amount / (double)whole.before,
           amount = (double)change.amount;
    bool keeps_pace = (amount >= expected / PACE_FACTOR && amount <= expected * PACE_FACTOR) ||
                      change_beyond(change, expected).is_noise;
    return keeps_pace ? 0 : fabs(amount - expected);
}

static bool is_uniform(const struct stats *stats, const row_list *rows)
{
    struct change whole = stats_whole_change(stats), greatest = {0};
    if (exemption_of(whole) != EXEMPT_NONE || !whole.before)
        return false;
    double limit = UNEVEN_FRACTION * (double)whole.amount, uneven = 0;
    vec_foreach (row, rows) {
        struct change self = stats_change(stats, *row, COST_SELF);
        greatest = self.amount > greatest.amount ? self : greatest;
        /* Totals overlap, so unlike self costs they cannot be summed. */
        uneven += distance_from_pace(self, whole);
        if (uneven > limit ||
            distance_from_pace(stats_change(stats, *row, COST_TOTAL), whole) > limit)
            return false;
    }
    /* One function, or too few samples to show a difference, is no evidence of anything. */
    struct change rest = change_between(whole, whole.before - MIN(greatest.before, whole.before),
                                        value_after(whole) - value_after(greatest));
    return exemption_of(rest) != EXEMPT_SAMPLING && !distance_from_pace(rest, whole);
}

static int compare_growth(const void *a, const void *b, void *profile)
{
    const struct growth *x = a, *y = b;
    return x->own_percent != y->own_percent
               ? COMPARE(y->own_percent, x->own_percent)
               : profile_compare_texts(profile, x->function, y->function);
}

void growth_report_init(struct growth_report *report, const struct selection *selection)
{
    struct stats stats;
    stats_init(&stats, selection,
               &(struct stats_keys){.list = {KEY_FUNCTION}, .count = 1, .only_code = true}, NULL);
    stats_find_chains(&stats);
    row_list rows = stats_rank(&stats, COST_SELF);
    struct change whole = stats_whole_change(&stats);
    *report = (struct growth_report){
        .whole = {.percent = percent_of_before((double)whole.amount, whole),
                  .exemption = exemption_of(whole)},
        .is_uniform = is_uniform(&stats, &rows),
    };

    double *moved = find_moved_costs(&stats), *inherited = find_inherited_growth(&stats);
    vec_foreach (row, &rows)
        add_function(report, &stats, *row, moved[*row], inherited[*row]);
    vec_sort(&report->functions, compare_growth, selection->profile);

    free(moved);
    free(inherited);
    vec_deinit(&rows);
    stats_deinit(&stats);
}

void growth_report_deinit(struct growth_report *report)
{
    vec_deinit(&report->functions);
}
