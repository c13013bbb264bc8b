#include "profile/analysis/compare/run_variance.h"

/*
 * The sum and the sum of squares of one cost over the runs. A run that lacks the cost adds 0 to
 * both.
 */
struct sums {
    long double values, squares;
};

/* One run within one group of contexts. */
struct subgroup {
    u32 context_group, input;
};

struct runs {
    TABLE(struct subgroup) subgroups;
    struct stats_rows rows; /* with the rows of each run apart */

    const struct selection *selection;
    const struct stats_rows *merged; /* with the rows that the result is for */
    struct variance *variances;
    double whole_variance;
};

struct weight *weigh_runs(const struct selection *side)
{
    const struct profile *profile = side->profile;
    struct weight *weights = NEW_ARRAY(struct weight, profile->inputs.count);
    vec_foreach (row, &profile->rows) {
        if (selection_has(side, &row->key))
            weight_add(&weights[profile->contexts.items[row->key.context].input], row->weight);
    }
    return weights;
}

static void add_value(struct sums *sums, long double value)
{
    sums->values += value;
    sums->squares += value * value;
}

/* The sample variance of one run's value. */
static double variance_of(struct sums sums, size_t runs)
{
    long double squared_deviations = sums.squares - sums.values * sums.values / runs;
    return (double)(MAX(squared_deviations, 0) / (runs - 1));
}

/*
 * The factor that turns the variance of one run of this side into its contribution to the variance
 * of the change. The change is between two sums, of which the baseline's is scaled. A side with one
 * run shows no variation of its own, so it is taken to vary as much as the runs of the other.
 */
static double share_in_change(const struct selection *selection, const struct selection *side)
{
    bool is_baseline = side != selection;
    const struct selection *other = is_baseline ? selection : selection->baseline;
    double scale = is_baseline ? selection_scale(selection) : 1, runs = (double)side->run_count;
    return scale * scale * (other->run_count > 1 ? runs : runs + runs * runs);
}

static void add_side(struct runs *runs, const struct selection *side)
{
    const struct profile *profile = side->profile;
    size_t row_count = runs->merged->list.count;
    struct weight *wholes = weigh_runs(side);
    struct cost *costs = stats_rows_costs(&runs->rows, side->events, NULL);
    struct sums *sums = NEW_ARRAY(struct sums, row_count * COST_KINDS), whole = {0};
    long double mean_whole = (long double)selection_value(side, side->total) / side->run_count;

    for (size_t i = 0; i < runs->rows.list.count; i++) {
        struct stats_row subrow = runs->rows.list.items[i];
        struct subgroup subgroup = runs->subgroups.items[subrow.context_group];
        u64 run_whole = selection_value(side, wholes[subgroup.input]);
        if (!run_whole)
            continue;
        /* --normalize compares shares, so only the variation of the shares counts. */
        long double scale = runs->selection->normalizes ? mean_whole / run_whole : 1;
        u32 row = table_find(&runs->merged->list,
                             &(struct stats_row){.context_group = subgroup.context_group,
                                                 .frame_group = subrow.frame_group});
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            add_value(&sums[(size_t)row * COST_KINDS + kind],
                      scale * selection_value(side, costs[i].of[kind]));
    }
    for (size_t i = 0; i < profile->inputs.count; i++)
        add_value(&whole, selection_value(side, wholes[i]));

    double share = share_in_change(runs->selection, side);
    for (size_t row = 0; row < row_count; row++) {
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            runs->variances[row].of[kind] +=
                share * variance_of(sums[row * COST_KINDS + kind], side->run_count);
    }
    runs->whole_variance += share * variance_of(whole, side->run_count);
    free(sums);
    free(costs);
    free(wholes);
}

struct variance *measure_run_variances(const struct selection *selection,
                                       const struct stats_keys *keys, const struct groups *groups,
                                       const struct stats_rows *rows, double *of_whole)
{
    const struct selection *baseline = selection->baseline;
    const struct profile *profile = selection->profile;
    if ((selection->run_count < 2 && baseline->run_count < 2) || stats_keys_have(keys, KEY_INPUT) ||
        stats_keys_have_label(keys, PID_KEY) || stats_keys_have_label(keys, TID_KEY))
        return NULL;

    struct runs runs = {.selection = selection,
                        .merged = rows,
                        .variances = NEW_ARRAY(struct variance, rows->list.count)};
    u32 *subgroup_of = NEW_ARRAY(u32, profile->contexts.count);
    for (size_t i = 0; i < profile->contexts.count; i++) {
        struct subgroup subgroup = {.context_group = groups->contexts.group_of[i],
                                    .input = profile->contexts.items[i].input};
        subgroup_of[i] = table_intern(&runs.subgroups, &subgroup);
    }
    stats_rows_init(&runs.rows, profile, groups, subgroup_of);
    if (selection->run_count > 1)
        add_side(&runs, selection);
    if (baseline->run_count > 1)
        add_side(&runs, baseline);

    stats_rows_deinit(&runs.rows);
    table_deinit(&runs.subgroups);
    free(subgroup_of);
    *of_whole = runs.whole_variance;
    return runs.variances;
}
