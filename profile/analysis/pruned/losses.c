/*
 * A total is counted at the outermost frame of a name. So a row is lost to each function whose
 * outermost frame in its stack is pruned, unless that function is its leaf, which is kept. Many
 * stacks lose the same list of functions, so rows are summed by that list first.
 */
#include "profile/analysis/pruned/losses.h"

#include "base/pipeline.h"
#include "profile/analysis/merged_tree.h"
#include "profile/row_chunks.h"

struct list_sum {
    struct list_sum_key {
        u32 list, event, context;
    } key;
    struct weight weight;
};

/* A pruned node on the path, and the functions that the stacks of its subtree lose down to it. */
struct caller {
    u32 end, list;
};

struct counter {
    struct pruned_tree *tree;
    struct prefix_tree lists; /* of functions */
    u32 *list_of;             /* by stack: what it loses */
    struct row_range left;
};

struct chunk {
    const struct counter *counter;
    struct row_chunk rows;
    TABLE(struct pruned_tree_loss) losses;
};

static text_id name_of(const struct counter *self, u32 function)
{
    return self->tree->profile->functions.items[function].name;
}

static u32 list_without(struct counter *self, u32 list, text_id name)
{
    VEC(u32) later = {0};
    for (; name_of(self, self->lists.nodes.items[list].value) != name;
         list = self->lists.nodes.items[list].parent)
        vec_push(&later, self->lists.nodes.items[list].value);
    list = self->lists.nodes.items[list].parent;
    while (later.count)
        list = prefix_tree_child(&self->lists, list, later.items[--later.count]);
    vec_deinit(&later);
    return list;
}

static void list_lost_functions(struct counter *self, const u64 *scores, const bool *is_leaf,
                                u64 threshold)
{
    const struct pruned_tree *tree = self->tree;
    size_t count = tree->whole.nodes.count;
    u32 *list_of = NEW_ARRAY(u32, count); /* by node */
    u32 *ends = tree_subtree_ends(&tree->whole);
    u32 *outermost = NEW_ARRAY(u32, tree->profile->strings.entries.count); /* by name: a node */
    VEC(struct caller) callers = {0};
    vec_push(&callers, {.end = count, .list = TREE_ROOT});
    for (u32 node = 1; node < count; node++) {
        while (vec_last(&callers)->end <= node)
            callers.count--;
        u32 frame = tree->sites.items[tree->whole.nodes.items[node].value].frame;
        u32 function = tree->profile->frames.items[frame].function;
        u32 *first = &outermost[name_of(self, function)], list = vec_last(&callers)->list;
        if (*first != TREE_ROOT && node < ends[*first]) {
            bool is_lost = is_leaf[node] && scores[*first] <= threshold;
            list_of[node] = is_lost ? list_without(self, list, name_of(self, function)) : list;
            continue;
        }
        *first = node;
        list_of[node] = list;
        if (scores[node] <= threshold && ends[node] > node + 1)
            vec_push(&callers,
                     {.end = ends[node], .list = prefix_tree_child(&self->lists, list, function)});
    }
    vec_deinit(&callers);
    free(outermost);
    free(ends);

    self->list_of = NEW_ARRAY(u32, tree->profile->stacks.nodes.count);
    for (size_t stack = 1; stack < tree->profile->stacks.nodes.count; stack++)
        self->list_of[stack] = list_of[tree->node_of[stack]];
    free(list_of);
}

static int compare_losses(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pruned_tree_loss_key *x = a, *y = b;
    int order = COMPARE(x->function, y->function);
    order = order ? order : COMPARE(x->event, y->event);
    return order ? order : COMPARE(x->context, y->context);
}

static bool cut_chunk(void *context, void *argument)
{
    struct counter *self = context;
    struct chunk *chunk = argument;
    chunk->counter = self;
    return row_chunk_cut(&chunk->rows, self->tree->profile, &self->left);
}

/* Walks a group of lists in step, so that their cache misses overlap. */
static void add_losses(struct chunk *chunk, struct list_sum *sums, size_t count)
{
    const struct tree_node *lists = chunk->counter->lists.nodes.items;
    while (count) {
        struct pruned_tree_loss_key keys[ROW_GROUP_SIZE];
        for (size_t i = 0; i < count; i++) {
            struct tree_node list = lists[sums[i].key.list];
            keys[i] = (struct pruned_tree_loss_key){
                .function = list.value, .event = sums[i].key.event, .context = sums[i].key.context};
            table_prefetch(&chunk->losses, &keys[i], 0);
            __builtin_prefetch(&lists[sums[i].key.list = list.parent]);
        }
        for (size_t i = 0; i < count; i++)
            table_prefetch(&chunk->losses, &keys[i], 1);
        size_t left = 0;
        for (size_t i = 0; i < count; i++) {
            struct list_sum sum = sums[i];
            weight_add(&table_entry(&chunk->losses, &keys[i])->weight, sum.weight);
            sums[left] = sum;
            left += sum.key.list != TREE_ROOT;
        }
        count = left;
    }
}

static void count_chunk(void *argument)
{
    struct chunk *chunk = argument;
    const struct counter *self = chunk->counter;
    TABLE(struct list_sum) sums = {0};
    u32 lists[ROW_GROUP_SIZE];
    row_chunk_read(&chunk->rows, self->list_of);
    table_reserve(&sums, chunk->rows.end - chunk->rows.first);
    for (const struct row *row = chunk->rows.first; row < chunk->rows.end;) {
        size_t count = MIN(chunk->rows.end - row, ROW_GROUP_SIZE);
        for (size_t i = 0; i < count; i++)
            lists[i] = self->list_of[row[i].key.stack];
        for (size_t i = 0; i < count; i++, row++) {
            struct list_sum_key key = {.list = lists[i],
                                       .event = row->key.event,
                                       .context = self->tree->rank_of[row->key.context]};
            if (key.list != TREE_ROOT)
                weight_add(&table_entry(&sums, &key)->weight, row->weight);
        }
    }
    for (size_t first = 0; first < sums.count; first += ROW_GROUP_SIZE)
        add_losses(chunk, sums.items + first, MIN(sums.count - first, ROW_GROUP_SIZE));
    table_deinit(&sums);
}

static void chunk_deinit(void *chunk)
{
    table_deinit(&((struct chunk *)chunk)->losses);
    row_chunk_deinit(&((struct chunk *)chunk)->rows);
}

static void collect_chunk(void *context, void *chunk)
{
    struct pruned_tree *tree = ((struct counter *)context)->tree;
    vec_foreach (loss, &((struct chunk *)chunk)->losses)
        weight_add(&table_entry(&tree->losses, &loss->key)->weight, loss->weight);
    chunk_deinit(chunk);
}

void pruned_tree_count_losses(struct pruned_tree *tree, const u64 *scores, const bool *is_leaf,
                              u64 threshold, struct pool *pool)
{
    static const struct pipeline steps = {.chunk_size = sizeof(struct chunk),
                                          .cut = cut_chunk,
                                          .work = count_chunk,
                                          .collect = collect_chunk,
                                          .deinit = chunk_deinit};
    struct counter self = {.tree = tree, .left = profile_all_rows(tree->profile)};
    prefix_tree_init(&self.lists);
    list_lost_functions(&self, scores, is_leaf, threshold);
    pipeline_run(&steps, &self, pool);
    vec_sort(&tree->losses, compare_losses, NULL); /* no lookups from here on */
    prefix_tree_deinit(&self.lists);
    free(self.list_of);
}
