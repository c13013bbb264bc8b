#include "load/perf/stacks/rewrite_stacks.h"

void rewrite_stacks(struct aggregator *aggregator, callers_fn *choose_callers, void *context)
{
    struct prefix_tree *tree = &aggregator->builder.tree;
    u32 *new_ids = NEW_ARRAY(u32, tree->nodes.count);
    node_list nodes = {0};
    vec_reserve(&nodes, rewritten_size(aggregator));
    vec_push(&nodes, tree->nodes.items[TREE_ROOT]);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        struct tree_node node = tree->nodes.items[i];
        new_ids[i] = add_node(
            &nodes, choose_callers(context, &nodes, new_ids[node.parent], node.value), node.value);
    }
    vec_foreach (row, &aggregator->rows) {
        struct raw_stack *stack = &row->key.stack;
        stack->callers = choose_callers(context, &nodes, new_ids[stack->callers], stack->leaf);
    }
    vec_foreach (key, &aggregator->referenced)
        key->stack.callers =
            choose_callers(context, &nodes, new_ids[key->stack.callers], key->stack.leaf);
    free(new_ids);
    prefix_tree_deinit(tree);
    *tree = (struct prefix_tree){.nodes = {nodes.items, nodes.count, nodes.capacity}};
}
