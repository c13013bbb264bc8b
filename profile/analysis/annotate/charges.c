#include "profile/analysis/annotate/charges.h"

void charges_deinit(struct charges *self)
{
    vec_deinit(&self->list);
    vec_deinit(&self->ends);
}

void charges_add(struct charges *self, u32 item, bool is_self)
{
    for (size_t i = self->ends.count ? *vec_last(&self->ends) : 0; i < self->list.count; i++) {
        if (self->list.items[i].item == item) {
            self->list.items[i].is_self |= is_self;
            return;
        }
    }
    vec_push(&self->list, {.item = item, .is_self = is_self});
}

void charges_next_location(struct charges *self)
{
    vec_push(&self->ends, self->list.count);
}

const struct charge *charges_of(const struct charges *self, u32 location, size_t *count)
{
    *count = 0;
    if (location >= self->ends.count || !self->list.count)
        return NULL;
    size_t first = location ? self->ends.items[location - 1] : 0;
    *count = self->ends.items[location] - first;
    return &self->list.items[first];
}

struct weight *weigh_stacks(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct weight *weights = NEW_ARRAY(struct weight, profile->stacks.nodes.count);
    vec_foreach (row, &profile->rows) {
        if (selection_has(selection, &row->key))
            weight_add(&weights[row->key.stack], row->weight);
    }
    return weights;
}

/* Visits the stacks depth first, and counts how often each item is on the path from the root. */
static void add_totals(const struct charges *self, const struct prefix_tree *tree,
                       const struct weight *subtrees, struct cost *costs, size_t item_count)
{
    const struct tree_node *nodes = tree->nodes.items;
    u32 *next_child = NEW_ARRAY(u32, tree->nodes.count);
    u32 *next_sibling = NEW_ARRAY(u32, tree->nodes.count);
    for (u32 node = 1; node < tree->nodes.count; node++) {
        if (!weight_is_zero(subtrees[node])) {
            next_sibling[node] = next_child[nodes[node].parent];
            next_child[nodes[node].parent] = node;
        }
    }

    u32 *on_path = NEW_ARRAY(u32, item_count);
    for (u32 node = TREE_ROOT; node != TREE_ROOT || next_child[node];) {
        u32 child = next_child[node];
        size_t count;
        const struct charge *charges = charges_of(self, nodes[child ? child : node].value, &count);
        for (size_t i = 0; i < count; i++) {
            if (!child)
                on_path[charges[i].item]--;
            else if (!on_path[charges[i].item]++)
                weight_add(&costs[charges[i].item].of[COST_TOTAL], subtrees[child]);
        }
        /* The walk comes to the sibling later, and in a large tree would wait for it. */
        u32 sibling = next_child[node] = next_sibling[child];
        __builtin_prefetch(&nodes[sibling]);
        __builtin_prefetch(&subtrees[sibling]);
        __builtin_prefetch(&next_child[sibling]);
        __builtin_prefetch(&next_sibling[sibling]);
        node = child ? child : nodes[node].parent;
    }
    free(on_path);
    free(next_sibling);
    free(next_child);
}

struct cost *charges_sum(const struct charges *self, size_t item_count,
                         const struct selection *selection)
{
    const struct prefix_tree *tree = &selection->profile->stacks;
    struct cost *costs = NEW_ARRAY(struct cost, item_count);
    struct weight *weights = weigh_stacks(selection);
    for (u32 node = 1; node < tree->nodes.count; node++) {
        if (weight_is_zero(weights[node]))
            continue;
        size_t count;
        const struct charge *charges = charges_of(self, tree->nodes.items[node].value, &count);
        for (size_t i = 0; i < count; i++) {
            if (charges[i].is_self)
                weight_add(&costs[charges[i].item].of[COST_SELF], weights[node]);
        }
    }
    weights_sum_subtrees(weights, tree);
    add_totals(self, tree, weights, costs, item_count);
    free(weights);
    return costs;
}
