#include "load/pt/tree.h"

void trace_tree_deinit(struct trace_tree *tree)
{
    table_deinit(&tree->nodes);
    table_deinit(&tree->roots);
    vec_deinit(&tree->callers);
    vec_deinit(&tree->timed_samples);
}

u32 trace_tree_find_child(struct trace_tree *tree, u32 parent, u32 code_id)
{
    return table_intern(&tree->nodes, &(struct trace_node_key){parent, code_id});
}

u32 trace_tree_root(struct trace_tree *tree, u32 sample_key)
{
    u32 root = table_intern(&tree->roots, &(struct trace_root){sample_key, tree->callers.count});
    return trace_tree_find_child(tree, NO_ID, root);
}

/* Finds the node of `into` that each level of `from` belongs under, for one sample key. */
static void find_level_nodes(struct trace_tree *into, const struct trace_tree *from, u32 sample_key,
                             u32 truncated_id, u32 *level_nodes)
{
    size_t level = from->callers.count;
    u32 root = trace_tree_root(into, sample_key);
    level_nodes[level] =
        truncated_id == NO_ID ? root : trace_tree_find_child(into, root, truncated_id);
    while (level--)
        level_nodes[level] =
            trace_tree_find_child(into, level_nodes[level + 1], from->callers.items[level]);
}

void trace_tree_graft(struct trace_tree *into, struct trace_tree *from, u32 truncated_id)
{
    u32 *moved = mem_alloc(from->nodes.count, sizeof *moved);
    u32 *levels = mem_alloc(from->callers.count + 1, sizeof *levels), sample_key = NO_ID;
    for (size_t i = 0; i < from->nodes.count; i++) {
        const struct trace_node *node = &from->nodes.items[i];
        if (node->key.parent != NO_ID) {
            moved[i] = trace_tree_find_child(into, moved[node->key.parent], node->key.code_id);
            trace_counts_add(&into->nodes.items[moved[i]].counts, &node->counts);
            continue;
        }
        struct trace_root root = from->roots.items[node->key.code_id];
        if (root.sample_key != sample_key)
            find_level_nodes(into, from, sample_key = root.sample_key, truncated_id, levels);
        moved[i] = levels[root.level];
    }
    vec_foreach (sample, &from->timed_samples) {
        sample->node = moved[sample->node];
        vec_push(&into->timed_samples, *sample);
    }
    free(levels);
    free(moved);
    trace_tree_deinit(from);
}
