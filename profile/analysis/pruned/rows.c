#include "profile/analysis/pruned/rows.h"

struct merger {
    const struct pruned_tree *tree;
    const u32 *range_of;
    TABLE(struct pruned_row) rows;
};

static struct pruned_row_key key_of(const struct merger *self, const struct row_key *key)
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
static void find_rows(struct merger *self, const struct pruned_row_key *keys, size_t count,
                      u32 *ids)
{
    for (int step = 0; step < 2; step++) {
        for (size_t i = 0; i < count; i++)
            table_prefetch(&self->rows, &keys[i], step);
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = table_intern(&self->rows, &keys[i]);
}

static void add_rows(struct merger *self)
{
    __auto_type rows = &self->tree->profile->rows;
    struct pruned_row_key keys[ROW_GROUP_SIZE];
    u32 ids[ROW_GROUP_SIZE];
    table_reserve(&self->rows, MIN(rows->count, self->tree->nodes.count));
    for (size_t first = 0; first < rows->count; first += ROW_GROUP_SIZE) {
        size_t count = MIN(rows->count - first, ROW_GROUP_SIZE);
        for (size_t i = 0; i < count; i++)
            keys[i] = key_of(self, &rows->items[first + i].key);
        find_rows(self, keys, count, ids);
        for (size_t i = 0; i < count; i++)
            weight_add(&self->rows.items[ids[i]].weight, rows->items[first + i].weight);
    }
}

static void add_samples(struct merger *self, const struct timeline *timeline, u32 *ids)
{
    struct pruned_row_key keys[ROW_GROUP_SIZE];
    for (size_t first = 0; first < timeline->samples.count; first += ROW_GROUP_SIZE) {
        size_t count = MIN(timeline->samples.count - first, ROW_GROUP_SIZE);
        for (size_t i = 0; i < count; i++)
            keys[i] = key_of(self, &timeline->samples.items[first + i].key);
        find_rows(self, keys, count, ids + first);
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
    for (u32 node = 0, first = 0; node < node_count; first = ends[node++]) {
        if (ends[node] - first > 1)
            sort_items(order + first, ends[node] - first, sizeof *order, compare_in_node,
                       self->rows.items);
    }
    free(ends);
    return order;
}

void pruned_rows_init(struct pruned_rows *rows, const struct pruned_tree *tree, const u32 *range_of,
                      const struct timeline *timeline)
{
    *rows = (struct pruned_rows){.of_sample = NEW_ARRAY(u32, timeline->samples.count)};
    struct merger self = {.tree = tree, .range_of = range_of};
    add_rows(&self);
    add_samples(&self, timeline, rows->of_sample);

    u32 *order = order_rows(&self), *ranks = NEW_ARRAY(u32, self.rows.count);
    vec_reserve(&rows->list, self.rows.count);
    for (u32 rank = 0; rank < self.rows.count; rank++) {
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
