/*
 * A total is counted at the outermost frame of a name. So a row is lost to each function whose
 * outermost frame in its stack is pruned, unless that function is its leaf, which is kept. Many
 * stacks lose the same list of functions, so rows are summed by that list first.
 */
#include "profile/analysis/pruned/losses.h"

#include "profile/analysis/merged_tree.h"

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
    u32 *list_of;             /* by node: what a stack that ends there loses */
    TABLE(struct list_sum) sums;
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
            self->list_of[node] =
                is_lost ? list_without(self, list, name_of(self, function)) : list;
            continue;
        }
        *first = node;
        self->list_of[node] = list;
        if (scores[node] <= threshold && ends[node] > node + 1)
            vec_push(&callers,
                     {.end = ends[node], .list = prefix_tree_child(&self->lists, list, function)});
    }
    vec_deinit(&callers);
    free(outermost);
    free(ends);
}

static int compare_losses(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pruned_tree_loss_key *x = a, *y = b;
    int order = COMPARE(x->function, y->function);
    order = order ? order : COMPARE(x->event, y->event);
    return order ? order : COMPARE(x->context, y->context);
}

void pruned_tree_count_losses(struct pruned_tree *tree, const u64 *scores, const bool *is_leaf,
                              u64 threshold)
{
    struct counter self = {.tree = tree, .list_of = NEW_ARRAY(u32, tree->whole.nodes.count)};
    prefix_tree_init(&self.lists);
    list_lost_functions(&self, scores, is_leaf, threshold);
    vec_foreach (row, &tree->profile->rows) {
        struct list_sum_key key = {.list = self.list_of[tree->node_of[row->key.stack]],
                                   .event = row->key.event,
                                   .context = tree->rank_of[row->key.context]};
        if (key.list != TREE_ROOT)
            weight_add(&table_entry(&self.sums, &key)->weight, row->weight);
    }
    const struct tree_node *lists = self.lists.nodes.items;
    vec_foreach (sum, &self.sums) {
        for (u32 list = sum->key.list; list != TREE_ROOT; list = lists[list].parent) {
            struct pruned_tree_loss_key key = {.function = lists[list].value,
                                               .event = sum->key.event,
                                               .context = sum->key.context};
            weight_add(&table_entry(&tree->losses, &key)->weight, sum->weight);
        }
    }
    vec_sort(&tree->losses, compare_losses, NULL); /* no lookups from here on */
    table_deinit(&self.sums);
    prefix_tree_deinit(&self.lists);
    free(self.list_of);
}
