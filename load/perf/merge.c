#include "load/perf/merge.h"

#include "base/containers/tree_union.h"

/* Equal rows are summed in shards, by their stacks. A shard is worth having for so many rows. */
#define ROWS_PER_SHARD (1 << 13)
#define SHARD_LIMIT 32

/*
 * One aggregator's part of the work. For the time of the merge, its tree has a node for each of its
 * rows, and after those a node for each sample that it references.
 */
struct part {
    struct aggregator_merge *merge;
    struct tree_source *tree;
    size_t first_leaf;
    struct timed_sample *timeline; /* where its timed samples go, or NULL */
    size_t shard_count;
    VEC(struct row) rows[SHARD_LIMIT];
};

struct row_shard {
    _Alignas(CACHE_LINE_SIZE) size_t number;
    struct part *parts;
    size_t part_count;
    TABLE(struct row) rows;
};

static void add_leaves(void *argument)
{
    struct part *self = argument;
    struct aggregator *aggregator = self->merge->aggregator;
    struct prefix_tree *tree = &aggregator->builder.tree;
    self->first_leaf = tree->nodes.count;
    vec_reserve(&tree->nodes, aggregator->rows.count + aggregator->referenced.count);
    vec_foreach (row, &aggregator->rows)
        vec_push(&tree->nodes, {row->key.stack.callers, row->key.stack.leaf});
    vec_foreach (key, &aggregator->referenced)
        vec_push(&tree->nodes, {key->stack.callers, key->stack.leaf});
    if (tree->nodes.count >= NO_ID)
        out_of_memory();
    *self->tree = (struct tree_source){
        .nodes = tree->nodes.items, .count = tree->nodes.count, .values = self->merge->locations};
}

static struct row_key key_of_row(const struct part *self, u32 row)
{
    const struct aggregator_merge *merge = self->merge;
    struct row_key key = merge->sample_keys[merge->aggregator->rows.items[row].key.sample_key];
    key.stack = self->tree->ids[self->first_leaf + row];
    return key;
}

static void translate_samples(void *argument)
{
    struct part *self = argument;
    struct aggregator *aggregator = self->merge->aggregator;
    for (size_t i = 0; i < aggregator->rows.count; i++) {
        struct row row = {key_of_row(self, i), aggregator->rows.items[i].weight};
        vec_push(&self->rows[row.key.stack % self->shard_count], row);
    }
    for (size_t i = 0; self->timeline && i < aggregator->timeline.count; i++) {
        const struct aggregator_sample *sample = &aggregator->timeline.items[i];
        self->timeline[i] = (struct timed_sample){.time = sample->stamp.time,
                                                  .position = sample->stamp.position,
                                                  .key = key_of_row(self, sample->row),
                                                  .weight = {1, sample->period}};
    }
    self->merge->referenced = mem_alloc(aggregator->referenced.count, sizeof(u32));
    memcpy(self->merge->referenced, self->tree->ids + self->first_leaf + aggregator->rows.count,
           aggregator->referenced.count * sizeof(u32));
    free(self->tree->ids);
    aggregator->builder.tree.nodes.count = self->first_leaf;
}

static void sum_rows(void *argument)
{
    struct row_shard *self = argument;
    table_reserve(&self->rows, self->parts->rows[self->number].count);
    for (struct part *part = self->parts; part < self->parts + self->part_count; part++) {
        vec_foreach (row, &part->rows[self->number])
            weight_add(&table_entry(&self->rows, &row->key)->weight, row->weight);
        vec_deinit(&part->rows[self->number]);
    }
}

static void merge_rows(struct profile *profile, struct part *parts, size_t count, struct pool *pool)
{
    size_t shard_count = parts->shard_count, row_count = 0;
    struct row_shard *shards = NEW_ALIGNED_ARRAY(struct row_shard, shard_count);
    for (size_t i = 0; i < shard_count; i++)
        shards[i] = (struct row_shard){.number = i, .parts = parts, .part_count = count};
    pool_run_each(pool, sum_rows, shards, shard_count);

    bool are_new = !profile->rows.count;
    for (size_t i = 0; i < shard_count; i++)
        row_count += shards[i].rows.count;
    vec_reserve(&profile->rows, row_count);
    for (struct row_shard *shard = shards; shard < shards + shard_count; shard++) {
        vec_foreach (row, &shard->rows) {
            if (are_new)
                profile_append_row(profile, row->key, row->weight);
            else
                profile_add_weight(profile, row->key, row->weight);
        }
        table_deinit(&shard->rows);
    }
    free(shards);
}

static void make_room_for_timelines(struct profile *profile, struct part *parts, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += parts[i].merge->aggregator->timeline.count;
    vec_reserve(&profile->timeline, total);
    for (size_t i = 0; i < count; i++) {
        parts[i].timeline = profile->timeline.items + profile->timeline.count;
        profile->timeline.count += parts[i].merge->aggregator->timeline.count;
    }
}

void merge_aggregators(struct profile *profile, struct aggregator_merge *merges, size_t count,
                       const struct load_options *options)
{
    if (!count)
        return;
    size_t row_count = 0;
    for (size_t i = 0; i < count; i++)
        row_count += merges[i].aggregator->rows.count;
    struct tree_source *trees = NEW_ARRAY(struct tree_source, count);
    struct part *parts = NEW_ARRAY(struct part, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct part){.merge = &merges[i],
                                 .tree = &trees[i],
                                 .shard_count = MIN(1 + row_count / ROWS_PER_SHARD, SHARD_LIMIT)};

    pool_run_each(options->pool, add_leaves, parts, count);
    prefix_tree_add_trees(&profile->stacks, trees, count, options->pool);
    if (options->plan.timeline.order)
        make_room_for_timelines(profile, parts, count);
    pool_run_each(options->pool, translate_samples, parts, count);
    merge_rows(profile, parts, count, options->pool);
    for (struct aggregator_merge *merge = merges; merge < merges + count; merge++)
        branch_aggregator_merge(&merge->aggregator->branches, profile, merge->locations,
                                merge->sample_keys, merge->is_last);
    free(parts);
    free(trees);
}
