#include "base/containers/tree_union.h"

/* Fewer nodes than this are added one by one. */
#define PARALLEL_NODES (1 << 14)

#define SHARD_COUNT 32

/* A node is in the trunk if its subtree has more than one in so many of its source's nodes. */
#define TRUNK_DIVISOR 256

/* In place of a shard, for a node whose path the target has already. */
#define IN_TARGET SHARD_COUNT

/*
 * A piece is what one source has for one shard. It is a tree whose nodes have the target's values,
 * except for the children of its root. Those are anchors, and the value of an anchor is the node of
 * the target from which its children hang. A shard's own tree has the same form.
 */
union piece_node {
    struct tree_node node;
    u32 id; /* later, in the shard's tree; and finally in the target */
};

typedef VEC(union piece_node) piece;

struct divided_source {
    struct tree_source *source;
    const struct prefix_tree *target;
    u8 *shard_of; /* by node; meanwhile the source's `ids` are places in that shard's piece */
    piece pieces[SHARD_COUNT];
};

struct shard {
    _Alignas(CACHE_LINE_SIZE) u8 number;
    const struct divided_source *sources;
    size_t source_count;
    struct prefix_tree tree;
    size_t new_count; /* of the nodes below the anchors */
    struct prefix_tree *target;
    u32 first_id; /* of those nodes in the target */
};

/* Adds the nodes that have at least `least` descendants. `descendants` may be NULL for all. */
static void add_nodes(struct prefix_tree *target, const struct tree_source *source,
                      const u32 *descendants, size_t least)
{
    for (size_t i = 1; i < source->count; i++) {
        if (descendants && descendants[i] < least)
            continue;
        u32 parent = source->ids[source->nodes[i].parent];
        u32 value = source->values[source->nodes[i].value];
        source->ids[i] = value == NO_ID ? parent : prefix_tree_child(target, parent, value);
    }
}

static void add_trunk(struct prefix_tree *target, const struct tree_source *source)
{
    u32 *descendants = NEW_ARRAY(u32, source->count);
    for (size_t i = source->count - 1; i > TREE_ROOT; i--)
        descendants[source->nodes[i].parent] += descendants[i] + 1;
    add_nodes(target, source, descendants, source->count / TRUNK_DIVISOR);
    free(descendants);
}

static ALWAYS_INLINE u32 add_to_piece(piece *nodes, u32 parent, u32 value)
{
    vec_push(nodes, {.node = {parent, value}});
    return nodes->count - 1;
}

static void divide_source(void *argument)
{
    struct divided_source *self = argument;
    const struct tree_source *source = self->source;
    for (size_t shard = 0; shard < SHARD_COUNT; shard++) {
        vec_reserve(&self->pieces[shard], source->count / SHARD_COUNT);
        add_to_piece(&self->pieces[shard], NO_ID, NO_ID);
    }
    u8 *shard_of = self->shard_of = mem_alloc(source->count, sizeof *shard_of);
    shard_of[TREE_ROOT] = IN_TARGET;
    for (size_t i = 1; i < source->count; i++) {
        struct tree_node node = source->nodes[i];
        u8 shard = shard_of[node.parent];
        u32 id = source->ids[node.parent], value = source->values[node.value];
        if (value != NO_ID && shard != IN_TARGET) {
            id = add_to_piece(&self->pieces[shard], id, value);
        } else if (value != NO_ID) {
            struct tree_node place = {id, value};
            id = prefix_tree_find(self->target, id, value);
            if (id == NO_ID) {
                shard = hash_bytes(&place, sizeof place) % SHARD_COUNT;
                u32 anchor = add_to_piece(&self->pieces[shard], TREE_ROOT, place.parent);
                id = add_to_piece(&self->pieces[shard], anchor, value);
            }
        }
        shard_of[i] = shard;
        source->ids[i] = id;
    }
}

static void build_shard(void *argument)
{
    struct shard *self = argument;
    struct prefix_tree *tree = &self->tree;
    prefix_tree_init(tree);
    for (size_t i = 0; i < self->source_count; i++) {
        const piece *nodes = &self->sources[i].pieces[self->number];
        union piece_node *items = nodes->items;
        items[TREE_ROOT].id = TREE_ROOT;
        for (size_t j = 1; j < nodes->count; j++)
            items[j].id =
                prefix_tree_child(tree, items[items[j].node.parent].id, items[j].node.value);
    }
    for (size_t i = 1; i < tree->nodes.count; i++)
        self->new_count += tree->nodes.items[i].parent != TREE_ROOT;
    free(tree->index.slots);
    tree->index.slots = NULL;
}

static void copy_shard(void *argument)
{
    struct shard *self = argument;
    u32 *new_ids = mem_alloc(self->tree.nodes.count, sizeof *new_ids), next_id = self->first_id;
    new_ids[TREE_ROOT] = TREE_ROOT;
    for (size_t i = 1; i < self->tree.nodes.count; i++) {
        struct tree_node node = self->tree.nodes.items[i];
        new_ids[i] = node.parent == TREE_ROOT ? node.value : next_id++;
        if (node.parent != TREE_ROOT)
            self->target->nodes.items[new_ids[i]] =
                (struct tree_node){new_ids[node.parent], node.value};
    }
    for (size_t i = 0; i < self->source_count; i++) {
        vec_foreach (item, &self->sources[i].pieces[self->number])
            item->id = new_ids[item->id];
    }
    free(new_ids);
    prefix_tree_deinit(&self->tree);
}

static void finish_source(void *argument)
{
    struct divided_source *self = argument;
    u32 *ids = self->source->ids;
    for (size_t i = 1; i < self->source->count; i++) {
        if (self->shard_of[i] != IN_TARGET)
            ids[i] = self->pieces[self->shard_of[i]].items[ids[i]].id;
    }
    free(self->shard_of);
    for (size_t shard = 0; shard < SHARD_COUNT; shard++)
        vec_deinit(&self->pieces[shard]);
}

static void add_through_shards(struct prefix_tree *target, struct tree_source *sources,
                               size_t count, struct pool *pool)
{
    struct divided_source *divided = NEW_ARRAY(struct divided_source, count);
    for (size_t i = 0; i < count; i++)
        divided[i] = (struct divided_source){.source = &sources[i], .target = target};
    pool_run_each(pool, divide_source, divided, count);

    struct shard *shards = NEW_ALIGNED_ARRAY(struct shard, SHARD_COUNT);
    for (u8 i = 0; i < SHARD_COUNT; i++)
        shards[i] = (struct shard){
            .number = i, .sources = divided, .source_count = count, .target = target};
    pool_run_each(pool, build_shard, shards, SHARD_COUNT);

    size_t new_count = 0;
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        shards[i].first_id = target->nodes.count + new_count;
        new_count += shards[i].new_count;
    }
    prefix_tree_append_unset(target, new_count);
    pool_run_each(pool, copy_shard, shards, SHARD_COUNT);
    pool_run_each(pool, finish_source, divided, count);
    free(divided);
    free(shards);
}

void prefix_tree_add_trees(struct prefix_tree *target, struct tree_source *sources, size_t count,
                           struct pool *pool)
{
    const struct tree_source *largest = sources;
    size_t node_count = 0;
    for (struct tree_source *source = sources; source < sources + count; source++) {
        source->ids = mem_alloc(source->count, sizeof *source->ids);
        source->ids[TREE_ROOT] = TREE_ROOT;
        node_count += source->count;
        largest = source->count > largest->count ? source : largest;
    }
    if (node_count < PARALLEL_NODES) {
        for (size_t i = 0; i < count; i++)
            add_nodes(target, &sources[i], NULL, 0);
        return;
    }
    prefix_tree_index_appended(target);
    add_trunk(target, largest);
    add_through_shards(target, sources, count, pool);
}
