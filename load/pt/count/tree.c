#include "load/pt/count/tree.h"

#define FIRST_CAPACITY 3
#define LOOK_AHEAD 4 /* nodes */

void trace_tree_deinit(struct trace_tree *tree)
{
    arena_deinit(&tree->tables);
    memset(tree->outgrown, 0, sizeof tree->outgrown);
    table_deinit(&tree->carries);
    vec_deinit(&tree->nodes);
    tree->entry_count = 0;
    table_deinit(&tree->roots);
    vec_deinit(&tree->callers);
    vec_deinit(&tree->timed_samples);
}

u32 trace_tree_root(struct trace_tree *tree, u32 sample_key)
{
    size_t known = tree->roots.count;
    u32 root =
        table_intern(&tree->roots, &(struct trace_root_key){sample_key, tree->callers.count});
    if (root == known) {
        tree->roots.items[root].node = tree->nodes.count;
        vec_push(&tree->nodes, {.stack = {NO_ID, root}});
    }
    return tree->roots.items[root].node;
}

static struct trace_entry *free_slot(const struct trace_tree *tree, const struct trace_node *node,
                                     u32 code_id)
{
    u32 probe = trace_node_first_probe(node, code_id);
    while (trace_tree_slot(tree, node, probe)->code_id_plus_one)
        probe = probe + 1 == node->capacity ? 0 : probe + 1;
    return trace_tree_slot(tree, node, probe);
}

static u32 next_capacity(u32 capacity)
{
    return capacity + MAX(capacity / 2, FIRST_CAPACITY);
}

static void **outgrown_list(struct trace_tree *tree, u32 capacity)
{
    void **list = tree->outgrown;
    for (u32 smaller = next_capacity(0); smaller < capacity; smaller = next_capacity(smaller))
        list++;
    return list;
}

static u8 *take_table(struct trace_tree *tree, u32 capacity)
{
    size_t size = capacity * trace_entry_size(tree);
    void **list = outgrown_list(tree, capacity), *table = *list;
    if (!table)
        return arena_alloc(&tree->tables, size);
    memcpy(list, table, sizeof *list);
    return memset(table, 0, size);
}

/* Most tables are tiny, and may be full. Larger ones keep an eighth of their slots free. */
static u32 room_in(u32 capacity)
{
    return capacity - capacity / 8;
}

void trace_tree_make_table(struct trace_tree *tree, struct trace_node *node, u32 count)
{
    while (room_in(node->capacity) < MAX(count, 1))
        node->capacity = next_capacity(node->capacity);
    node->entries = take_table(tree, node->capacity);
}

static void grow(struct trace_tree *tree, struct trace_node *node)
{
    struct trace_node old = *node;
    trace_tree_make_table(tree, node, node->count);
    for (u32 slot = 0; slot < old.capacity; slot++) {
        const struct trace_entry *entry = trace_tree_slot(tree, &old, slot);
        if (entry->code_id_plus_one)
            memcpy(free_slot(tree, node, entry->code_id_plus_one - 1), entry,
                   trace_entry_size(tree));
    }
    if (old.capacity) {
        void **list = outgrown_list(tree, old.capacity);
        memcpy(old.entries, list, sizeof *list);
        *list = old.entries;
    }
}

struct trace_entry *trace_tree_add_entry(struct trace_tree *tree, struct trace_stack stack)
{
    struct trace_node *node = &tree->nodes.items[stack.callers];
    if (unlikely(++tree->entry_count == NO_ID / 2))
        out_of_memory();
    if (node->count++ >= room_in(node->capacity))
        grow(tree, node);
    struct trace_entry *entry = free_slot(tree, node, stack.code_id);
    entry->code_id_plus_one = stack.code_id + 1;
    return entry;
}

void trace_tree_carry(struct trace_tree *tree, struct trace_stack stack, struct trace_entry *entry,
                      size_t index, u64 count)
{
    table_entry(&tree->carries, &stack)->counts.of[tree->events.items[index]] +=
        entry->counts[index] + count;
    entry->counts[index] = 0;
    entry->has_carry = true;
}

/* Finds the node of `into` that each level of `from` belongs under, for one sample key. */
static void find_level_nodes(struct trace_tree *into, const struct trace_tree *from, u32 sample_key,
                             u32 truncated_id, u32 *level_nodes)
{
    size_t level = from->callers.count;
    u32 root = trace_tree_root(into, sample_key);
    level_nodes[level] = truncated_id == NO_ID
                             ? root
                             : trace_tree_callees(into, (struct trace_stack){root, truncated_id});
    while (level--)
        level_nodes[level] = trace_tree_callees(
            into, (struct trace_stack){level_nodes[level + 1], from->callers.items[level]});
}

static void add_entries(struct trace_tree *into, u32 to, const struct trace_tree *from, u32 id)
{
    const struct trace_node *node = &from->nodes.items[id];
    for (u32 slot = 0; slot < node->capacity; slot++) {
        const struct trace_entry *entry = trace_tree_slot(from, node, slot);
        if (!entry->code_id_plus_one)
            continue;
        struct trace_counts counts = trace_tree_counts(from, id, entry);
        trace_tree_count(into, (struct trace_stack){to, entry->code_id_plus_one - 1}, &counts);
    }
}

void trace_tree_graft(struct trace_tree *into, struct trace_tree *from, u32 truncated_id)
{
    u32 *moved = mem_alloc(from->nodes.count, sizeof *moved);
    u32 *levels = mem_alloc(from->callers.count + 1, sizeof *levels), sample_key = NO_ID;
    for (u32 i = 0; i < from->nodes.count; i++) {
        struct trace_stack stack = from->nodes.items[i].stack;
        if (stack.callers == NO_ID) {
            struct trace_root_key root = from->roots.items[stack.code_id].key;
            if (root.sample_key != sample_key)
                find_level_nodes(into, from, sample_key = root.sample_key, truncated_id, levels);
            moved[i] = levels[root.level];
        } else {
            stack.callers = moved[stack.callers];
            moved[i] = trace_tree_callees(into, stack);
        }
        add_entries(into, moved[i], from, i);
    }
    vec_foreach (sample, &from->timed_samples) {
        sample->stack.callers = moved[sample->stack.callers];
        vec_push(&into->timed_samples, *sample);
    }
    free(levels);
    free(moved);
    trace_tree_deinit(from);
}

void trace_tree_flatten(struct trace_tree *into, const struct trace_tree *from)
{
    u32 *root_of = mem_alloc(from->nodes.count, sizeof *root_of);
    for (u32 i = 0; i < from->nodes.count; i++) {
        const struct trace_node *node = &from->nodes.items[i];
        if (from->nodes.count - i > LOOK_AHEAD)
            __builtin_prefetch(node[LOOK_AHEAD].entries);
        root_of[i] =
            node->stack.callers != NO_ID
                ? root_of[node->stack.callers]
                : trace_tree_root(into, from->roots.items[node->stack.code_id].key.sample_key);
        add_entries(into, root_of[i], from, i);
    }
    free(root_of);
}
