#include "base/containers/prefix_tree.h"

void prefix_tree_init(struct prefix_tree *tree)
{
    *tree = (struct prefix_tree){0};
    vec_push(&tree->nodes, {NO_ID, NO_ID});
}

void prefix_tree_deinit(struct prefix_tree *tree)
{
    vec_deinit(&tree->nodes);
    free(tree->index.slots);
    *tree = (struct prefix_tree){0};
}

static ALWAYS_INLINE struct hash_slot *slot_of(const struct prefix_tree *tree,
                                               struct tree_node node, u32 hash)
{
    return table_slot(&tree->index, (const u8 *)tree->nodes.items, sizeof node, &node, sizeof node,
                      hash);
}

void prefix_tree_append_unset(struct prefix_tree *tree, size_t count)
{
    if (count >= NO_ID - tree->nodes.count)
        out_of_memory();
    vec_reserve(&tree->nodes, count);
    tree->nodes.count += count;
    tree->index.appended += count;
}

void prefix_tree_index_appended(struct prefix_tree *tree)
{
    for (; tree->index.appended; tree->index.appended--) {
        u32 id = tree->nodes.count - tree->index.appended;
        struct tree_node node = tree->nodes.items[id];
        if (node.parent + 1 != id) {
            u32 hash = hash_bytes(&node, sizeof node);
            hash_index_reserve(&tree->index, ++tree->hashed);
            *slot_of(tree, node, hash) = (struct hash_slot){hash, id + 1};
        }
    }
}

u32 prefix_tree_hashed_child(struct prefix_tree *tree, u32 parent, u32 value)
{
    if (unlikely(tree->index.appended))
        prefix_tree_index_appended(tree);
    struct tree_node node = {parent, value};
    u32 hash = hash_bytes(&node, sizeof node);
    hash_index_reserve(&tree->index, tree->hashed + 1);
    struct hash_slot *slot = slot_of(tree, node, hash);
    if (!slot->id_plus_one) {
        vec_push(&tree->nodes, node);
        *slot = (struct hash_slot){hash, (u32)tree->nodes.count};
        tree->hashed++;
    }
    return slot->id_plus_one - 1;
}

u32 prefix_tree_find(const struct prefix_tree *tree, u32 parent, u32 value)
{
    struct tree_node node = {parent, value};
    u32 next = parent + 1;
    if (next < tree->nodes.count && memcmp(&tree->nodes.items[next], &node, sizeof node) == 0)
        return next;
    return tree->index.slots ? slot_of(tree, node, hash_bytes(&node, sizeof node))->id_plus_one - 1
                             : NO_ID;
}

struct ranking {
    const struct tree_node *nodes;
    const u32 *ranks;
};

static int compare_ranks(const void *a, const void *b, void *context)
{
    const struct ranking *by = context;
    return COMPARE(by->ranks[by->nodes[*(const u32 *)a].value],
                   by->ranks[by->nodes[*(const u32 *)b].value]);
}

void tree_children_init(struct tree_children *children, const struct prefix_tree *tree,
                        const u32 *ranks)
{
    const struct tree_node *nodes = tree->nodes.items;
    size_t count = tree->nodes.count;
    u32 *first = children->first = NEW_ARRAY(u32, count + 1);
    u32 *ids = children->ids = NEW_ARRAY(u32, count);

    /* A counting sort by parent: first[N] is the end of N's children, then steps back over them. */
    for (u32 node = 1; node < count; node++)
        first[nodes[node].parent]++;
    for (size_t node = 1; node <= count; node++)
        first[node] += first[node - 1];
    for (u32 node = count - 1; node > 0; node--)
        ids[--first[nodes[node].parent]] = node;

    struct ranking ranking = {nodes, ranks};
    for (u32 node = 0; ranks && node < count; node++) {
        size_t siblings = first[node + 1] - first[node];
        if (siblings > 1)
            sort_items(ids + first[node], siblings, sizeof *ids, compare_ranks, &ranking);
    }
}

void tree_children_deinit(struct tree_children *children)
{
    free(children->first);
    free(children->ids);
}

void tree_walk_init(struct tree_walk *walk, const struct tree_children *children)
{
    *walk = (struct tree_walk){.children = children};
    vec_push(&walk->path, {TREE_ROOT, children->first[TREE_ROOT]});
}

void tree_walk_deinit(struct tree_walk *walk)
{
    vec_deinit(&walk->path);
}

bool tree_walk_step(struct tree_walk *walk)
{
    const struct tree_children *children = walk->children;
    struct tree_walk_level *level = vec_last(&walk->path);
    walk->leaving = level->next_child == children->first[level->node + 1];
    if (walk->leaving) {
        walk->node = level->node;
        walk->path.count--;
    } else {
        walk->node = children->ids[level->next_child++];
        vec_push(&walk->path, {walk->node, children->first[walk->node]});
    }
    return walk->node != TREE_ROOT;
}

void tree_walk_skip_children(struct tree_walk *walk)
{
    vec_last(&walk->path)->next_child = walk->children->first[walk->node + 1];
}
