#include "load/perf/merge.h"

/* Maps an aggregator's ids to the profile's. */
struct translation {
    const u32 *locations;        /* by raw frame */
    u32 *stacks;                 /* by node */
    struct row_key *sample_keys; /* without their stacks */
};

static struct row_key translate(struct profile *profile, const struct translation *to,
                                struct aggregator_key key)
{
    struct row_key row = to->sample_keys[key.sample_key];
    row.stack = prefix_tree_child(&profile->stacks, to->stacks[key.stack.callers],
                                  to->locations[key.stack.leaf]);
    return row;
}

/* Each stage runs on a whole group of rows, so that their cache misses overlap. */
static void merge_rows(struct profile *profile, const struct translation *to,
                       const struct aggregator_row *rows, size_t count)
{
    struct row translated[ROW_GROUP_SIZE];
    for (size_t i = 0; i < count; i++)
        prefix_tree_prefetch(&profile->stacks, to->stacks[rows[i].key.stack.callers],
                             to->locations[rows[i].key.stack.leaf]);
    for (size_t i = 0; i < count; i++)
        translated[i] = (struct row){translate(profile, to, rows[i].key), rows[i].weight};
    profile_add_rows(profile, translated, count);
}

u32 *merge_aggregator(struct profile *profile, struct aggregator *aggregator, const u32 *locations,
                      struct row_key *sample_keys, const struct load_plan *plan)
{
    const struct prefix_tree *tree = &aggregator->builder.tree;
    struct translation to = {.locations = locations,
                             .stacks = NEW_ARRAY(u32, tree->nodes.count),
                             .sample_keys = sample_keys};
    /* Most rows of the first aggregator are new to the profile. Later ones add fewer. */
    if (!profile->rows.count) {
        table_reserve(&profile->rows, aggregator->rows.count);
        vec_reserve(&profile->stacks.nodes, 2 * (tree->nodes.count + aggregator->rows.count));
    }
    for (size_t i = 1; i < tree->nodes.count; i++) {
        u32 parent = to.stacks[tree->nodes.items[i].parent],
            location = locations[tree->nodes.items[i].value];
        to.stacks[i] =
            location == NO_ID ? parent : prefix_tree_child(&profile->stacks, parent, location);
    }

    for (size_t first = 0; first < aggregator->rows.count; first += ROW_GROUP_SIZE)
        merge_rows(profile, &to, &aggregator->rows.items[first],
                   MIN(aggregator->rows.count - first, ROW_GROUP_SIZE));
    for (size_t i = 0; plan->timeline.order && i < aggregator->timeline.count; i++) {
        const struct aggregator_sample *sample = &aggregator->timeline.items[i];
        vec_push(&profile->timeline, {.time = sample->stamp.time,
                                      .position = sample->stamp.position,
                                      .key = translate(profile, &to, sample->key),
                                      .weight = {1, sample->period}});
    }
    branch_aggregator_merge(&aggregator->branches, profile, locations, sample_keys);

    u32 *referenced = NEW_ARRAY(u32, aggregator->referenced.count);
    for (size_t i = 0; i < aggregator->referenced.count; i++) {
        struct raw_stack stack = aggregator->referenced.items[i].stack;
        referenced[i] =
            prefix_tree_child(&profile->stacks, to.stacks[stack.callers], locations[stack.leaf]);
    }
    free(to.stacks);
    return referenced;
}
