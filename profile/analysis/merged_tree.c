/*
 * A node of the merged tree stands for a group of places in the source, each a source node and a
 * position in its run. The places that follow them, sorted by value, give the groups of its
 * children. The pool's owner does this for the top of the tree, and cuts the rest into chunks.
 */
#include "profile/analysis/merged_tree.h"

#include "base/containers/radix_sort.h"
#include "base/pipeline.h"

#define NODES_PER_CHUNK 8192
#define MOST_INSERTED 48 /* more places than this are sorted by radix */

/*
 * The owner visits a group that is too large for a chunk. The chunk is then given the group's node
 * as places whose `next` is NO_ID: one with no source, and one for each path that ends there.
 */
struct place {
    u64 key;          /* the depth in the upper half, and the value in the lower */
    u32 source, next; /* `next` is the index of what follows the value in the run */
};

struct chunk_node {
    u32 depth, value;
};

/* A chosen node of the source, and the node of the chunk at which its path ends. */
struct path_end {
    u32 source, node;
};

struct walk {
    const struct subset_link *links;
    const struct tree_node *sources;
    const struct value_runs *runs;
    VEC(struct place) pending; /* the next to be visited is last */
    VEC(struct place) following;
    VEC(u32) finished; /* source nodes whose runs have ended, and whose children are yet to list */

    VEC(struct chunk_node) nodes;
    VEC(struct path_end) ends;
};

struct merger {
    struct merged_tree *merged;
    struct walk top;
    VEC(u32) path; /* by depth: the node that was collected last */
};

void tree_subset_init(struct tree_subset *subset, const struct prefix_tree *source,
                      size_t value_count)
{
    *subset = (struct tree_subset){.source = source,
                                   .links = NEW_ARRAY(struct subset_link, source->nodes.count),
                                   .values = NEW_ARRAY(bool, value_count),
                                   .value_count = value_count};
}

void tree_subset_deinit(struct tree_subset *subset)
{
    free(subset->links);
    free(subset->values);
}

void tree_subset_finish(struct tree_subset *subset)
{
    const struct tree_node *nodes = subset->source->nodes.items;
    for (u32 node = subset->source->nodes.count - 1; node > TREE_ROOT; node--) {
        struct subset_link *link = &subset->links[node],
                           *parent = &subset->links[nodes[node].parent];
        if (!link->is_chosen && !link->first_child)
            continue;
        link->next_sibling = parent->first_child;
        parent->first_child = node;
        parent->size += ++link->size;
        subset->values[nodes[node].value] = true;
    }
}

void tree_subset_init_whole(struct tree_subset *subset, const struct prefix_tree *source,
                            size_t value_count)
{
    tree_subset_init(subset, source, value_count);
    for (u32 node = 1; node < source->nodes.count; node++)
        tree_subset_choose(subset, node);
    tree_subset_finish(subset);
}

void value_runs_init(struct value_runs *runs, size_t value_count)
{
    *runs = (struct value_runs){.starts = NEW_ARRAY(u32, value_count)};
    vec_push(&runs->values, NO_ID);
}

void value_runs_deinit(struct value_runs *runs)
{
    free(runs->starts);
    vec_deinit(&runs->values);
}

void value_runs_begin(struct value_runs *runs, u32 source_value)
{
    *(source_value == NO_ID ? &runs->root_start : &runs->starts[source_value]) = runs->values.count;
    vec_push(&runs->values, NO_ID);
}

void value_runs_add(struct value_runs *runs, u32 value)
{
    *vec_last(&runs->values) = value;
    vec_push(&runs->values, NO_ID);
}

void value_runs_renumber(struct value_runs *runs, const u32 *new_values)
{
    vec_foreach (value, &runs->values)
        *value = *value == NO_ID ? NO_ID : new_values[*value];
}

/* Lists the place at index `at` of a source node's run, or notes that the run has ended there. */
static ALWAYS_INLINE void follow_run(struct walk *walk, u32 source, u32 at, u32 depth)
{
    u32 value = walk->runs->values.items[at];
    if (value == NO_ID) {
        vec_push(&walk->finished, source);
    } else {
        vec_reserve(&walk->following, 1);
        walk->following.items[walk->following.count++] =
            (struct place){.key = (u64)depth << 32 | value, .source = source, .next = at + 1};
    }
}

static ALWAYS_INLINE void follow_finished(struct walk *walk, u32 depth)
{
    while (walk->finished.count) {
        u32 source = walk->finished.items[--walk->finished.count];
        if (walk->links[source].is_chosen)
            vec_push(&walk->ends, {.source = source, .node = walk->nodes.count - 1});
        for (u32 child = walk->links[source].first_child; child;
             child = walk->links[child].next_sibling)
            follow_run(walk, child, walk->runs->starts[walk->sources[child].value], depth);
    }
}

/* Moves the places from `following` to `pending`, with the least value last. */
static ALWAYS_INLINE void queue_following(struct walk *walk)
{
    size_t count = walk->following.count;
    if (count > MOST_INSERTED) {
        vec_sort_by_leading_u64(&walk->following);
        vec_reverse(&walk->following);
    }
    vec_reserve(&walk->pending, count);
    struct place *queued = walk->pending.items + walk->pending.count;
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at && queued[at - 1].key < walk->following.items[i].key; at--)
            queued[at] = queued[at - 1];
        queued[at] = walk->following.items[i];
    }
    walk->pending.count += count;
}

/* The index in `pending` at which the next group begins. It reaches to the end. */
static ALWAYS_INLINE size_t next_group(const struct walk *walk)
{
    const struct place *last = vec_last(&walk->pending), *first = last;
    while (first > walk->pending.items && first[-1].key == last->key)
        first--;
    return first - walk->pending.items;
}

/* Makes a node of the next group, and puts the groups of its children in its place. */
static ALWAYS_INLINE void visit_group(struct walk *walk)
{
    size_t first = next_group(walk);
    u64 key = walk->pending.items[first].key;
    u32 depth = key >> 32;
    vec_push(&walk->nodes, {.depth = depth, .value = (u32)key});
    walk->following.count = 0;
    while (walk->pending.count > first) {
        struct place place = walk->pending.items[--walk->pending.count];
        if (place.next != NO_ID)
            follow_run(walk, place.source, place.next, depth + 1);
        else if (place.source != NO_ID)
            vec_push(&walk->ends, {.source = place.source, .node = walk->nodes.count - 1});
    }
    follow_finished(walk, depth + 1);
    queue_following(walk);
}

/*
 * A walk depth first would wait for memory at each sibling. So the chunk's source nodes are first
 * fetched breadth first, which has many of them on their way at a time.
 */
static void prefetch_sources(struct walk *walk)
{
    const struct subset_link *links = walk->links;
    size_t count = 0, room = 2;
    vec_foreach (place, &walk->pending)
        room += place->next == NO_ID ? 0 : links[place->source].size;
    vec_reserve(&walk->finished, room);
    u32 *queue = walk->finished.items;
    vec_foreach (place, &walk->pending) {
        if (place->next != NO_ID && links[place->source].first_child)
            queue[count++] = links[place->source].first_child;
    }
    for (size_t i = 0; i < count; i++) {
        struct subset_link link = links[queue[i]];
        __builtin_prefetch(&links[link.next_sibling]);
        __builtin_prefetch(&links[link.first_child]);
        __builtin_prefetch(&walk->sources[queue[i]]);
        queue[count] = link.first_child;
        count += link.first_child != 0;
        queue[count] = link.next_sibling;
        count += link.next_sibling != 0;
    }
}

static void merge_chunk(void *chunk)
{
    struct walk *walk = chunk;
    walk->nodes.count = walk->ends.count = 0;
    prefetch_sources(walk);
    while (walk->pending.count)
        visit_group(walk);
}

static void visit_for_chunk(struct walk *top, struct walk *part)
{
    u64 key = vec_last(&top->pending)->key;
    top->nodes.count = top->ends.count = 0;
    visit_group(top);
    vec_push(&part->pending, {.key = key, .source = NO_ID, .next = NO_ID});
    vec_foreach (end, &top->ends)
        vec_push(&part->pending, {.key = key, .source = end->source, .next = NO_ID});
}

static bool cut_chunk(void *context, void *chunk)
{
    struct walk *top = &((struct merger *)context)->top, *part = chunk;
    part->links = top->links;
    part->sources = top->sources;
    part->runs = top->runs;
    for (size_t nodes = 0; nodes < NODES_PER_CHUNK && top->pending.count;) {
        size_t first = next_group(top), size = 0;
        for (size_t i = first; i < top->pending.count && size <= NODES_PER_CHUNK; i++)
            size += top->links[top->pending.items[i].source].size;
        if (size > NODES_PER_CHUNK) {
            visit_for_chunk(top, part);
            nodes += 1 + top->ends.count;
            continue;
        }
        while (top->pending.count > first)
            vec_push(&part->pending, top->pending.items[--top->pending.count]);
        nodes += size;
    }
    vec_reverse(&part->pending);
    return part->pending.count;
}

static void collect_chunk(void *context, void *chunk)
{
    struct merger *self = context;
    const struct walk *walk = chunk;
    __auto_type nodes = &self->merged->tree.nodes;
    size_t base = nodes->count;
    if (base + walk->nodes.count >= NO_ID)
        out_of_memory();
    vec_reserve(nodes, walk->nodes.count);
    vec_reserve(&self->path, walk->nodes.count);
    for (size_t i = 0; i < walk->nodes.count; i++) {
        struct chunk_node node = walk->nodes.items[i];
        nodes->items[base + i] =
            (struct tree_node){.parent = self->path.items[node.depth - 1], .value = node.value};
        self->path.items[node.depth] = base + i;
    }
    nodes->count += walk->nodes.count;
    self->path.count = vec_last(&walk->nodes)->depth + 1;
    vec_foreach (end, &walk->ends)
        self->merged->node_of[end->source] = base + end->node;
}

static void walk_deinit(void *chunk)
{
    struct walk *walk = chunk;
    vec_deinit(&walk->pending);
    vec_deinit(&walk->following);
    vec_deinit(&walk->finished);
    vec_deinit(&walk->nodes);
    vec_deinit(&walk->ends);
}

void merged_tree_init(struct merged_tree *merged, const struct tree_subset *subset,
                      const struct value_runs *runs, struct pool *pool)
{
    static const struct pipeline steps = {.chunk_size = sizeof(struct walk),
                                          .cut = cut_chunk,
                                          .work = merge_chunk,
                                          .collect = collect_chunk,
                                          .deinit = walk_deinit};
    *merged = (struct merged_tree){.node_of = NEW_ARRAY(u32, subset->source->nodes.count)};
    prefix_tree_init(&merged->tree);
    /* There is about a node for each source node, and growing to that would copy them all. */
    size_t source_count = subset->links[TREE_ROOT].size;
    vec_reserve(&merged->tree.nodes, source_count + source_count / 4);

    struct merger self = {
        .merged = merged,
        .top = {.links = subset->links, .sources = subset->source->nodes.items, .runs = runs}};
    vec_push(&self.path, TREE_ROOT);
    follow_run(&self.top, TREE_ROOT, runs->root_start, 1);
    follow_finished(&self.top, 1);
    queue_following(&self.top);
    pipeline_run(&steps, &self, pool);
    walk_deinit(&self.top);
    vec_deinit(&self.path);
}

void merged_tree_init_sorted(struct merged_tree *merged, const struct tree_subset *subset,
                             struct pool *pool)
{
    struct value_runs runs;
    value_runs_init(&runs, subset->value_count);
    for (u32 value = 0; value < subset->value_count; value++) {
        value_runs_begin(&runs, value);
        value_runs_add(&runs, value);
    }
    merged_tree_init(merged, subset, &runs, pool);
    value_runs_deinit(&runs);
}

void merged_tree_deinit(struct merged_tree *merged)
{
    prefix_tree_deinit(&merged->tree);
    free(merged->node_of);
}

u32 *tree_subtree_ends(const struct prefix_tree *tree)
{
    u32 *ends = NEW_ARRAY(u32, tree->nodes.count);
    for (u32 node = tree->nodes.count - 1; node > TREE_ROOT; node--) {
        u32 *parent_end = &ends[tree->nodes.items[node].parent];
        ends[node] = MAX(ends[node], node + 1);
        *parent_end = MAX(*parent_end, ends[node]);
    }
    ends[TREE_ROOT] = tree->nodes.count;
    return ends;
}
