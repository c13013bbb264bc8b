#include "profile/analysis/pruned/rows.h"

#include "base/pipeline.h"
#include "profile/row_chunks.h"

typedef TABLE(struct pruned_row) row_table;

struct merger {
    const struct pruned_tree *tree;
    const u32 *range_of;
    row_table rows;
    struct row_range left; /* of the profile */
};

/* Rows that pruning merges mostly lie close together, so each chunk first merges its own. */
struct chunk {
    const struct merger *merger;
    struct row_chunk source;
    row_table rows;
};

static ALWAYS_INLINE struct pruned_row_key key_of(const struct merger *self,
                                                  const struct row_key *key)
{
    const struct pruned_tree *tree = self->tree;
    u32 location = tree->profile->stacks.nodes.items[key->stack].value;
    return (struct pruned_row_key){.node = tree->node_of[key->stack],
                                   .event = key->event,
                                   .context = tree->rank_of[key->context],
                                   .instruction = self->range_of ? self->range_of[location] : NO_ID,
                                   .listed = tree->listed_of ? tree->listed_of[location] : NO_ID};
}

/* Finds or adds the rows of a group of keys, so that their cache misses overlap. */
static void find_rows(row_table *rows, const struct pruned_row_key *keys, size_t count, u32 *ids)
{
    for (int step = 0; step < 2; step++) {
        for (size_t i = 0; i < count; i++)
            table_prefetch(rows, &keys[i], step);
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = table_intern(rows, &keys[i]);
}

static bool cut_chunk(void *context, void *argument)
{
    struct merger *self = context;
    struct chunk *chunk = argument;
    chunk->merger = self;
    return row_chunk_cut(&chunk->source, self->tree->profile, &self->left);
}

static void merge_chunk(void *argument)
{
    struct chunk *chunk = argument;
    struct pruned_row_key keys[ROW_GROUP_SIZE];
    const struct pruned_tree *tree = chunk->merger->tree;
    bool tells_leaves_apart = chunk->merger->range_of || tree->listed_of;
    row_chunk_read(&chunk->source, tells_leaves_apart ? NULL : tree->node_of);
    for (const struct row *rows = chunk->source.first; rows < chunk->source.end;) {
        size_t count = MIN(chunk->source.end - rows, ROW_GROUP_SIZE);
        for (size_t i = 0; i < count; i++)
            keys[i] = key_of(chunk->merger, &rows[i].key);
        for (size_t i = 0; i < count; i++)
            weight_add(&table_entry(&chunk->rows, &keys[i])->weight, rows++->weight);
    }
}

static void chunk_deinit(void *chunk)
{
    table_deinit(&((struct chunk *)chunk)->rows);
    row_chunk_deinit(&((struct chunk *)chunk)->source);
}

static void collect_chunk(void *context, void *chunk)
{
    row_table *all = &((struct merger *)context)->rows, *own = &((struct chunk *)chunk)->rows;
    struct pruned_row_key keys[ROW_GROUP_SIZE];
    u32 ids[ROW_GROUP_SIZE];
    for (size_t first = 0; first < own->count; first += ROW_GROUP_SIZE) {
        size_t count = MIN(own->count - first, ROW_GROUP_SIZE);
        for (size_t i = 0; i < count; i++)
            keys[i] = own->items[first + i].key;
        find_rows(all, keys, count, ids);
        for (size_t i = 0; i < count; i++)
            weight_add(&all->items[ids[i]].weight, own->items[first + i].weight);
    }
    chunk_deinit(chunk);
}

static void add_samples(struct merger *self, const struct timeline *timeline, u32 *ids)
{
    struct pruned_row_key keys[ROW_GROUP_SIZE];
    for (size_t first = 0; first < timeline->samples.count; first += ROW_GROUP_SIZE) {
        size_t count = MIN(timeline->samples.count - first, ROW_GROUP_SIZE);
        for (size_t i = 0; i < count; i++)
            keys[i] = key_of(self, &timeline->samples.items[first + i].key);
        find_rows(&self->rows, keys, count, ids + first);
    }
}

static int compare_in_node(const void *a, const void *b, void *context)
{
    const struct pruned_row *rows = context;
    const struct pruned_row_key *x = &rows[*(const u32 *)a].key, *y = &rows[*(const u32 *)b].key;
    int order = COMPARE(x->event, y->event);
    order = order ? order : COMPARE(x->instruction, y->instruction);
    order = order ? order : COMPARE(x->listed, y->listed);
    return order ? order : COMPARE(x->context, y->context);
}

/* A counting sort orders the rows by node, which leaves only each node's few rows to compare. */
static u32 *order_rows(const struct merger *self)
{
    size_t node_count = self->tree->nodes.count;
    u32 *order = NEW_ARRAY(u32, self->rows.count), *ends = NEW_ARRAY(u32, node_count + 1);
    vec_foreach (row, &self->rows)
        ends[row->key.node + 1]++;
    for (size_t node = 1; node < node_count; node++)
        ends[node] += ends[node - 1];
    for (u32 id = 0; id < self->rows.count; id++)
        order[ends[self->rows.items[id].key.node]++] = id;
    for (u32 node = 0, first = 0, fetched = 0; node < node_count; first = ends[node++]) {
        for (; fetched < MIN(ends[node] + ROW_GROUP_SIZE, self->rows.count); fetched++)
            __builtin_prefetch(&self->rows.items[order[fetched]]);
        if (ends[node] - first > 1)
            sort_items(order + first, ends[node] - first, sizeof *order, compare_in_node,
                       self->rows.items);
    }
    free(ends);
    return order;
}

void pruned_rows_init(struct pruned_rows *rows, const struct pruned_tree *tree, const u32 *range_of,
                      const struct timeline *timeline, struct pool *pool)
{
    static const struct pipeline steps = {.chunk_size = sizeof(struct chunk),
                                          .cut = cut_chunk,
                                          .work = merge_chunk,
                                          .collect = collect_chunk,
                                          .deinit = chunk_deinit};
    *rows = (struct pruned_rows){.of_sample = NEW_ARRAY(u32, timeline->samples.count)};
    struct merger self = {
        .tree = tree, .range_of = range_of, .left = profile_all_rows(tree->profile)};
    table_reserve(&self.rows, MIN(self.left.end, tree->nodes.count));
    pipeline_run(&steps, &self, pool);
    add_samples(&self, timeline, rows->of_sample);

    free(self.rows.index.slots);
    self.rows.index = (struct hash_index){0};
    u32 *order = order_rows(&self), *ranks = NEW_ARRAY(u32, self.rows.count);
    vec_reserve(&rows->list, self.rows.count);
    for (u32 rank = 0; rank < self.rows.count; rank++) {
        __builtin_prefetch(
            &self.rows.items[order[MIN(rank + ROW_GROUP_SIZE, self.rows.count - 1)]]);
        vec_push(&rows->list, self.rows.items[order[rank]]);
        ranks[order[rank]] = rank;
    }
    for (size_t i = 0; i < timeline->samples.count; i++)
        rows->of_sample[i] = ranks[rows->of_sample[i]];
    free(ranks);
    free(order);
    table_deinit(&self.rows);
}

void pruned_rows_deinit(struct pruned_rows *rows)
{
    vec_deinit(&rows->list);
    free(rows->of_sample);
}
