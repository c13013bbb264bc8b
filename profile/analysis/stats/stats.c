#include "profile/analysis/stats/stats.h"

#include "base/containers/radix_sort.h"
#include "profile/analysis/compare/name_matching.h"
#include "profile/analysis/edges.h"

static u32 *find_depths(const struct prefix_tree *chains)
{
    u32 *depths = NEW_ARRAY(u32, chains->nodes.count);
    for (size_t node = 1; node < chains->nodes.count; node++)
        depths[node] = depths[chains->nodes.items[node].parent] + 1;
    return depths;
}

/* For each node, how many call chains pass through it or end there. */
static u32 *count_chains(const struct prefix_tree *chains, const struct weight *own)
{
    u32 *counts = NEW_ARRAY(u32, chains->nodes.count);
    for (size_t node = chains->nodes.count - 1; node > TREE_ROOT; node--) {
        counts[node] += !weight_is_zero(own[node]);
        counts[chains->nodes.items[node].parent] += counts[node];
    }
    return counts;
}

void stats_measure_shapes(struct stats *stats)
{
    const struct group_tree *tree = &stats->tree;
    struct weight *weights = group_tree_weigh(tree, stats->selection);
    u32 *depths = find_depths(&tree->chains), *chains = count_chains(&tree->chains, weights);
    weights_sum_subtrees(weights, &tree->chains);

    /* Wide enough to be exact, so that the order of the nodes does not show in the mean. */
    struct samples {
        long double weights, weighted_depths;
    } *samples = NEW_ARRAY(struct samples, stats->rows.list.count);
    stats->shapes = NEW_ARRAY(struct chain_shape, stats->rows.list.count);
    for (size_t node = 1; node < tree->chains.nodes.count; node++) {
        if (!chains[node])
            continue; /* only another event has this node */
        u32 row = tree->chains.nodes.items[node].value, depth = depths[node],
            repeats = tree->repeats[node];
        struct chain_shape *shape = &stats->shapes[row];
        shape->chains += repeats ? 0 : chains[node];
        shape->least_depth = shape->least_depth ? MIN(shape->least_depth, depth) : depth;
        shape->greatest_depth = MAX(shape->greatest_depth, depth);
        shape->recursion = MAX(shape->recursion, repeats + 1);
        if (repeats == 1)
            weight_add(&shape->recursive, weights[node]);
        long double value = selection_value(stats->selection, weights[node]);
        samples[row].weights += value;
        samples[row].weighted_depths += value * depth;
    }
    for (size_t row = 0; row < stats->rows.list.count; row++) {
        if (samples[row].weights)
            stats->shapes[row].mean_depth =
                (double)(samples[row].weighted_depths / samples[row].weights);
    }
    free(samples);
    free(weights);
    free(depths);
    free(chains);
}

/* Each stack of the event ends in the function that was called. */
static void count_calls(struct stats *stats)
{
    stats->calls = NEW_ARRAY(u64, stats->rows.list.count);
    const struct groups *groups = &stats->groups;
    const struct profile *profile = stats->selection->profile;
    vec_foreach (row, &profile->rows) {
        if (row->key.event != stats->calls_event)
            continue;
        struct stats_row callee = {.context_group = groups->contexts.group_of[row->key.context],
                                   .frame_group = groups_innermost(groups, profile, &row->key)};
        if (callee.frame_group != NO_ID)
            stats->calls[table_find(&stats->rows.list, &callee)] += row->weight.period;
    }
}

static u32 find_calls_event(const struct profile *profile)
{
    for (u32 i = 0; i < profile->events.count; i++) {
        if (profile->events.items[i].counts_calls && !profile->events.items[i].key.in_baseline)
            return i;
    }
    return NO_ID;
}

/* A function can be at the end of a branch and in no stack, so this may add a row. */
static u32 row_of_end(struct stats *stats, const struct edge *edge, u32 location)
{
    const struct groups *groups = &stats->groups;
    struct stats_row row = {.context_group = groups->contexts.group_of[edge->key.context],
                            .frame_group =
                                groups->location_frames.items[groups->first_frame[location]].group};
    return table_intern(&stats->rows.list, &row);
}

static void count_branches(struct stats *stats)
{
    const struct branch_tables *tables = &stats->selection->profile->branches;
    vec_foreach (edge, &tables->edges) {
        row_of_end(stats, edge, edge->key.from);
        row_of_end(stats, edge, edge->key.to);
    }
    stats->branches = NEW_ARRAY(struct branch_traffic, stats->rows.list.count);
    vec_foreach (edge, &tables->edges) {
        if (!stats->selection->events[edge->key.event])
            continue;
        struct branch_traffic *from = &stats->branches[row_of_end(stats, edge, edge->key.from)],
                              *to = &stats->branches[row_of_end(stats, edge, edge->key.to)];
        u64 calls = branch_is_call(edge->key.kind) ? edge->counts.entries : 0;
        branch_counts_add(&from->out, edge->counts);
        from->calls_out += calls;
        from->unknown_out |= !edge->key.kind;
        to->calls_in += calls;
        to->unknown_in |= !edge->key.kind;
        from->is_touched = to->is_touched = true;
    }
}

void stats_init(struct stats *stats, const struct selection *selection,
                const struct stats_keys *keys, struct pool *pool)
{
    const struct profile *profile = selection->profile;
    *stats = (struct stats){
        .selection = selection, .pool = pool, .calls_event = find_calls_event(profile)};
    bool matches_names = selection->baseline && stats_keys_have(keys, KEY_FUNCTION);
    text_id *names = matches_names ? match_function_names(selection) : NULL;
    groups_init(&stats->groups, profile, keys, names);
    free(names);
    stats_rows_init(&stats->rows, profile, &stats->groups, stats->groups.contexts.group_of);
    if (stats->calls_event != NO_ID)
        count_calls(stats);
    else if (selection_has_branches(selection))
        count_branches(stats);
    stats->costs = stats_rows_costs(&stats->rows, selection->events, stats->pool);
    if (selection->baseline) {
        stats->baseline_costs =
            stats_rows_costs(&stats->rows, selection->baseline->events, stats->pool);
        stats->run_variances = measure_run_variances(selection, keys, &stats->groups, &stats->rows,
                                                     &stats->whole_run_variance);
    }
}

void stats_find_chains(struct stats *stats)
{
    group_tree_init(&stats->tree, &stats->rows);
}

void stats_deinit(struct stats *stats)
{
    groups_deinit(&stats->groups);
    stats_rows_deinit(&stats->rows);
    group_tree_deinit(&stats->tree);
    free(stats->costs);
    free(stats->baseline_costs);
    free(stats->run_variances);
    vec_foreach (costs, &stats->other_costs)
        free(*costs);
    vec_deinit(&stats->other_costs);
    free(stats->shapes);
    free(stats->branches);
    free(stats->calls);
}

const struct cost *stats_add_selection(struct stats *stats, const struct selection *selection)
{
    vec_push(&stats->other_costs, stats_rows_costs(&stats->rows, selection->events, stats->pool));
    return *vec_last(&stats->other_costs);
}

int stats_compare_keys(const struct stats *stats, u32 a, u32 b)
{
    const struct profile *profile = stats->selection->profile;
    int order =
        frame_key_compare(profile, &stats_frame(stats, a)->key, &stats_frame(stats, b)->key);
    return order ? order
                 : profile_compare_contexts(profile, stats_context(stats, a),
                                            stats_context(stats, b));
}

static bool has_weight(const struct cost *costs, u32 row)
{
    return costs && !weight_is_zero(costs[row].of[COST_TOTAL]);
}

static bool has_something(const struct stats *stats, u32 row)
{
    const struct branch_traffic *traffic = stats->branches ? &stats->branches[row] : NULL;
    bool has = has_weight(stats->costs, row) || has_weight(stats->baseline_costs, row) ||
               (stats->calls && stats->calls[row]) || (traffic && traffic->is_touched);
    vec_foreach (costs, &stats->other_costs)
        has |= has_weight(*costs, row);
    return has;
}

static u64 size_of_change(const struct stats *stats, u32 row, enum cost_kind kind)
{
    u64 before = selection_baseline_value(stats->selection, stats->baseline_costs[row].of[kind]);
    u64 after = selection_value(stats->selection, stats->costs[row].of[kind]);
    return MAX(before, after) - MIN(before, after);
}

static u64 size_of_cost(const struct stats *stats, u32 row, enum cost_kind kind)
{
    return selection_value(stats->selection, stats->costs[row].of[kind]);
}

static int compare_frame_groups(const void *a, const void *b, void *context)
{
    const struct stats *stats = context;
    const struct frame_group *groups = stats->groups.frames.items;
    return frame_key_compare(stats->selection->profile, &groups[*(const u32 *)a].key,
                             &groups[*(const u32 *)b].key);
}

static int compare_context_groups(const void *a, const void *b, void *context)
{
    const struct stats *stats = context;
    const struct context *groups = stats->groups.contexts.list.items;
    return profile_compare_contexts(stats->selection->profile, &groups[*(const u32 *)a],
                                    &groups[*(const u32 *)b]);
}

typedef VEC(struct keyed_id) keyed_rows;

/* The order of stats_compare_keys(). There may be far fewer groups to compare than rows. */
static void sort_by_keys(keyed_rows *rows, const struct stats *stats)
{
    u32 *frames = rank_ids(stats->groups.frames.count, compare_frame_groups, stats);
    u32 *contexts = rank_ids(stats->groups.contexts.list.count, compare_context_groups, stats);
    vec_foreach (row, rows) {
        struct stats_row groups = stats->rows.list.items[row->id];
        row->key = (u64)frames[groups.frame_group] << 32 | contexts[groups.context_group];
    }
    radix_sort(rows->items, rows->count);
    free(frames);
    free(contexts);
}

/* The greatest come first, by the `first` kind of cost and then by the other. */
static void sort_by_size(keyed_rows *rows, const struct stats *stats, enum cost_kind first,
                         u64 (*size_of)(const struct stats *, u32 row, enum cost_kind))
{
    const enum cost_kind kinds[] = {first == COST_SELF ? COST_TOTAL : COST_SELF, first};
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        vec_foreach (row, rows)
            row->key = UINT64_MAX - size_of(stats, row->id, kinds[i]);
        radix_sort(rows->items, rows->count);
    }
}

/* Each sort keeps the order of its ties, so the last one matters the most. */
row_list stats_rank(const struct stats *stats, enum cost_kind kind)
{
    keyed_rows rows = {0};
    for (u32 row = 0; row < stats->rows.list.count; row++) {
        if (stats_frame(stats, row)->key.is_listed && has_something(stats, row))
            vec_push(&rows, {.id = row});
    }
    sort_by_keys(&rows, stats);
    sort_by_size(&rows, stats, kind, size_of_cost);
    if (stats->baseline_costs)
        sort_by_size(&rows, stats, kind, size_of_change);
    row_list list = {0};
    vec_foreach (row, &rows)
        vec_push(&list, row->id);
    vec_deinit(&rows);
    return list;
}
