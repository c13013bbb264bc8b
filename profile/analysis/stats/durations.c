/* The profile's rows are visited from the shortest calls up, so no duration needs to be kept. */
#include "profile/analysis/stats/durations.h"

#include "profile/contexts.h"
#include "profile/derived_events.h"

struct timed_row {
    u64 duration, calls;
    u32 node;
};

typedef VEC(struct timed_row) timed_rows;

static int compare_durations(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct timed_row *)a)->duration,
                   ((const struct timed_row *)b)->duration);
}

static timed_rows sorted_rows(const struct stats *stats)
{
    const struct profile *profile = stats->selection->profile;
    text_id key = profile_find_label_key(profile, DURATION_KEY);
    timed_rows rows = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        const struct label *label = context_label(&profile->contexts.items[row->key.context], key);
        if (label && selection_has(stats->selection, &row->key))
            vec_push(&rows, {.duration = (u64)label->number,
                             .calls = row->weight.samples,
                             .node = stats->tree.node_of_profile_row[i]});
    }
    vec_sort(&rows, compare_durations, NULL);
    return rows;
}

/* Adds calls that are no shorter than any added before. The row has `all` calls in the end. */
static void add_calls(struct call_durations *self, const struct timed_row *calls, u64 all)
{
    if (self->count < all - all / 2)
        self->median = calls->duration;
    if (self->count < all - all / 100)
        self->p99 = calls->duration;
    self->max = calls->duration;
    self->count += calls->calls;
}

struct call_durations *find_call_durations(const struct stats *stats)
{
    if (!selection_event(stats->selection)->has_durations)
        return NULL;
    const struct tree_node *nodes = stats->tree.chains.nodes.items;
    size_t count = stats->rows.list.count;
    struct call_durations *durations = NEW_ARRAY(struct call_durations, count);
    double *sums = NEW_ARRAY(double, count);
    timed_rows rows = sorted_rows(stats);
    vec_foreach (calls, &rows) {
        for (u32 node = calls->node; node != TREE_ROOT; node = nodes[node].parent) {
            u32 row = nodes[node].value;
            if (stats->tree.repeats[node])
                continue;
            add_calls(&durations[row], calls, stats->costs[row].of[COST_TOTAL].samples);
            sums[row] += (double)calls->duration * (double)calls->calls;
        }
    }
    for (size_t row = 0; row < count; row++)
        durations[row].mean = (u64)(sums[row] / (double)MAX(durations[row].count, 1) + 0.5);
    vec_deinit(&rows);
    free(sums);
    return durations;
}
