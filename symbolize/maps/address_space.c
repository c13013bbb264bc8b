#include "symbolize/maps/address_space.h"

#include "base/containers/hash.h"

struct space_node {
    u32 mapping;
    u32 left, right;
};

void address_spaces_deinit(struct address_spaces *spaces)
{
    vec_deinit(&spaces->mappings);
    vec_deinit(&spaces->nodes);
}

static struct space_node *node_at(const struct address_spaces *spaces, u32 node)
{
    return &spaces->nodes.items[node - 1];
}

static const struct mapping *mapping_at(const struct address_spaces *spaces, u32 node)
{
    return &spaces->mappings.items[node_at(spaces, node)->mapping];
}

/* The hash is salted with a pointer, so that a recording cannot force an unbalanced tree. */
static u32 priority(const struct address_spaces *spaces, u32 node)
{
    u64 salted = (uintptr_t)spaces + node_at(spaces, node)->mapping;
    return hash_bytes(&salted, sizeof salted);
}

static u32 add_node(struct address_spaces *spaces, struct space_node node)
{
    if (spaces->nodes.count >= ADDRESS_SPACE_LIMIT)
        out_of_memory();
    vec_push(&spaces->nodes, node);
    return spaces->nodes.count;
}

static u32 with_children(struct address_spaces *spaces, u32 node, u32 left, u32 right)
{
    struct space_node *old = node_at(spaces, node);
    struct space_node changed = {.mapping = old->mapping, .left = left, .right = right};
    if (node < spaces->first_unshared && (old->left != left || old->right != right))
        return add_node(spaces, changed);
    *old = changed;
    return node;
}

/* The mappings that start below `addr`. */
static u32 part_below(struct address_spaces *spaces, u32 tree, u64 addr)
{
    if (!tree)
        return EMPTY_ADDRESS_SPACE;
    struct space_node node = *node_at(spaces, tree);
    if (mapping_at(spaces, tree)->start >= addr)
        return part_below(spaces, node.left, addr);
    return with_children(spaces, tree, node.left, part_below(spaces, node.right, addr));
}

/* The mappings that start at `addr` or above. */
static u32 part_from(struct address_spaces *spaces, u32 tree, u64 addr)
{
    if (!tree)
        return EMPTY_ADDRESS_SPACE;
    struct space_node node = *node_at(spaces, tree);
    if (mapping_at(spaces, tree)->start < addr)
        return part_from(spaces, node.right, addr);
    return with_children(spaces, tree, part_from(spaces, node.left, addr), node.right);
}

static u32 join(struct address_spaces *spaces, u32 low, u32 high)
{
    if (!low || !high)
        return low ? low : high;
    struct space_node left = *node_at(spaces, low), right = *node_at(spaces, high);
    if (priority(spaces, low) > priority(spaces, high))
        return with_children(spaces, low, left.left, join(spaces, left.right, high));
    return with_children(spaces, high, join(spaces, low, right.left), right.right);
}

static u32 append(struct address_spaces *spaces, u32 tree, struct mapping mapping)
{
    if (!mapping.owner || mapping.start >= mapping.end)
        return tree;
    vec_push(&spaces->mappings, mapping);
    struct space_node leaf = {.mapping = spaces->mappings.count - 1};
    return join(spaces, tree, add_node(spaces, leaf));
}

/* The last mapping that starts at or below `addr`. */
static const struct mapping *floor_mapping(const struct address_spaces *spaces, u32 tree, u64 addr)
{
    const struct mapping *best = NULL;
    while (tree) {
        const struct mapping *mapping = mapping_at(spaces, tree);
        if (mapping->start <= addr)
            best = mapping;
        tree = mapping->start <= addr ? node_at(spaces, tree)->right : node_at(spaces, tree)->left;
    }
    return best;
}

const struct mapping *address_space_find(const struct address_spaces *spaces, u32 space_id,
                                         u64 runtime_addr)
{
    const struct mapping *mapping = floor_mapping(spaces, space_id, runtime_addr);
    return mapping && runtime_addr < mapping->end ? mapping : NULL;
}

bool address_space_replaces(const struct address_spaces *spaces, u32 space_id,
                            struct mapping mapping)
{
    for (u64 end = mapping.end; end > mapping.start;) {
        const struct mapping *old = floor_mapping(spaces, space_id, end - 1);
        if (!old || old->end <= mapping.start)
            break;
        if (old->owner != mapping.owner ||
            old->start - old->file_offset != mapping.start - mapping.file_offset)
            return true;
        end = old->start;
    }
    return false;
}

u32 address_space_map(struct address_spaces *spaces, u32 space_id, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return space_id;
    const struct mapping *first = address_space_find(spaces, space_id, mapping.start);
    const struct mapping *last = floor_mapping(spaces, space_id, mapping.end - 1);
    if (!mapping.owner && (!last || last->end <= mapping.start))
        return space_id;

    /* The parts that remain of the mappings that the new one overlaps at either end. */
    struct mapping head = {.start = mapping.start}, tail = {0};
    if (first)
        head = (struct mapping){
            .start = first->start,
            .end = mapping.start,
            .file_offset = first->file_offset,
            .owner = first->owner,
        };
    if (last)
        tail = (struct mapping){
            .start = mapping.end,
            .end = last->end,
            .file_offset = last->file_offset + (mapping.end - last->start),
            .owner = last->owner,
        };

    spaces->first_unshared = spaces->nodes.count + 1;
    u32 low = part_below(spaces, space_id, head.start),
        high = part_from(spaces, space_id, mapping.end);
    low = append(spaces, append(spaces, append(spaces, low, head), mapping), tail);
    return join(spaces, low, high);
}
