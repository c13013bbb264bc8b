#include "load/pt/count/tree.h"

void trace_tree_init(struct trace_tree *tree, struct trace_event_list events)
{
    *tree = (struct trace_tree){.events = events};
    prefix_tree_init(&tree->stacks);
    trace_tree_add_counts_of_new_node(tree);
}

void trace_tree_deinit(struct trace_tree *tree)
{
    prefix_tree_deinit(&tree->stacks);
    vec_deinit(&tree->counts);
    table_deinit(&tree->roots);
    vec_deinit(&tree->callers);
    vec_deinit(&tree->timed_samples);
}

void trace_tree_finish(struct trace_tree *tree)
{
    free(tree->stacks.index.slots);
    tree->stacks.index = (struct hash_index){.appended = tree->stacks.nodes.count - 1};
    tree->stacks.hashed = 0;
}

u32 trace_tree_root(struct trace_tree *tree, u32 sample_key)
{
    u32 root = table_intern(&tree->roots, &(struct trace_root){sample_key, tree->callers.count});
    return trace_tree_child(tree, TREE_ROOT, root);
}

/* Finds the node of `into` that each level of `from` belongs under, for one sample key. */
static void find_level_nodes(struct trace_tree *into, const struct trace_tree *from, u32 sample_key,
                             u32 truncated_id, u32 *level_nodes)
{
    size_t level = from->callers.count;
    u32 root = trace_tree_root(into, sample_key);
    level_nodes[level] = truncated_id == NO_ID ? root : trace_tree_child(into, root, truncated_id);
    while (level--)
        level_nodes[level] =
            trace_tree_child(into, level_nodes[level + 1], from->callers.items[level]);
}

void trace_tree_graft(struct trace_tree *into, struct trace_tree *from, u32 truncated_id)
{
    u32 *moved = mem_alloc(from->stacks.nodes.count, sizeof *moved);
    u32 *levels = mem_alloc(from->callers.count + 1, sizeof *levels), sample_key = NO_ID;
    for (u32 i = TREE_ROOT + 1; i < from->stacks.nodes.count; i++) {
        struct tree_node node = from->stacks.nodes.items[i];
        if (node.parent != TREE_ROOT) {
            struct trace_counts counts = trace_tree_counts(from, i);
            moved[i] = trace_tree_child(into, moved[node.parent], node.value);
            trace_tree_count(into, moved[i], &counts);
            continue;
        }
        struct trace_root root = from->roots.items[node.value];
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
    trace_tree_init(from, into->events);
}
