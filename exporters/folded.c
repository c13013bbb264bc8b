/*
 * A walk of the call tree writes the lines in sorted order without storing them. Each child of a
 * node yields up to two items: its own line, "name 5", and the lines of its subtree, which all
 * begin with "name;". The two are sorted separately, since a sibling such as "name.cold" belongs
 * between them.
 *
 * One walk covers the top of the tree and cuts it into chunks, which any thread can then format.
 */
#include "exporters/folded.h"

#define NODES_PER_CHUNK 4096

/* If a chunk has more text than this, the thread that writes the file formats the rest. */
#define CHUNK_TEXT_LIMIT (2 * MIB)

enum item_kind {
    ITEM_LINE,
    ITEM_SUBTREE,
    ITEM_PREFIX, /* a subtree whose children are among the items already */
};

struct item {
    struct span text;
    u32 node;
    enum item_kind kind;
    size_t prefix_size;
};

struct writer {
    const struct selection *selection;
    struct call_tree calls;
    struct tree_children children;
    u32 *sizes; /* by node: how many nodes its subtree has */
};

struct walk {
    const struct writer *writer;
    VEC(struct item) pending; /* the next to be written is last */
    struct out prefix, scratch[2];
};

/* Adjacent chunks run on different CPUs, so they are aligned to avoid false sharing. */
struct chunk {
    _Alignas(2 * CACHE_LINE_SIZE) struct walk walk;
    struct out text;
    struct job_group done;
};

static bool has_children(const struct writer *self, u32 node)
{
    return self->children.first[node] != self->children.first[node + 1];
}

static bool has_line(const struct writer *self, u32 node)
{
    return !weight_is_zero(self->calls.self.items[node]) ||
           (self->selection->baseline && !weight_is_zero(self->calls.other_self.items[node]));
}

static void write_item(const struct writer *self, struct out *out, const struct item *item)
{
    out_bytes(out, item->text.bytes, item->text.size);
    out_char(out, item->kind == ITEM_LINE ? ' ' : ';');
    if (item->kind != ITEM_LINE)
        return;
    if (self->selection->baseline) {
        struct weight before = self->calls.other_self.items[item->node];
        selection_write_value(self->selection, out,
                              selection_baseline_value(self->selection, before));
        out_char(out, ' ');
    }
    selection_write_value(self->selection, out,
                          selection_value(self->selection, self->calls.self.items[item->node]));
}

static int compare_backwards(const void *a, const void *b, void *context)
{
    struct walk *walk = context;
    const struct item *x = a, *y = b;
    int order = memcmp(y->text.bytes, x->text.bytes, MIN(x->text.size, y->text.size));
    if (order)
        return order;
    if (x->node == y->node)
        return COMPARE(y->kind, x->kind);
    write_item(walk->writer, out_reset(&walk->scratch[0]), x);
    write_item(walk->writer, out_reset(&walk->scratch[1]), y);
    return strcmp(out_string(&walk->scratch[1]), out_string(&walk->scratch[0]));
}

static void queue_children(struct walk *walk, u32 node)
{
    const struct writer *self = walk->writer;
    const u32 *children = &self->children.ids[self->children.first[node]];
    size_t count = self->children.first[node + 1] - self->children.first[node];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&self->children.first[children[i]]);
        __builtin_prefetch(&self->calls.self.items[children[i]]);
        __builtin_prefetch(&self->calls.tree.nodes.items[children[i]]);
    }

    size_t first = walk->pending.count;
    for (const u32 *child = children; child < children + count; child++) {
        struct span text = call_tree_text(&self->calls, *child);
        if (has_children(self, *child)) {
            __builtin_prefetch(&self->children.ids[self->children.first[*child]]);
            vec_push(&walk->pending, {text, *child, ITEM_SUBTREE, walk->prefix.size});
        }
        if (has_line(self, *child))
            vec_push(&walk->pending, {text, *child, ITEM_LINE, walk->prefix.size});
    }
    if (walk->pending.count > first + 1)
        sort_items(walk->pending.items + first, walk->pending.count - first, sizeof(struct item),
                   compare_backwards, walk);
}

static void descend(struct walk *walk, const struct item *item)
{
    walk->prefix.size = item->prefix_size;
    write_item(walk->writer, &walk->prefix, item);
    if (item->kind == ITEM_SUBTREE)
        queue_children(walk, item->node);
}

static void walk_deinit(struct walk *walk)
{
    vec_deinit(&walk->pending);
    out_deinit(&walk->prefix);
    out_deinit(&walk->scratch[0]);
    out_deinit(&walk->scratch[1]);
}

static void write_chunk(void *argument)
{
    struct chunk *chunk = argument;
    struct walk *walk = &chunk->walk;
    while (walk->pending.count && chunk->text.size < CHUNK_TEXT_LIMIT) {
        struct item item = walk->pending.items[--walk->pending.count];
        if (item.kind == ITEM_LINE) {
            out_bytes(&chunk->text, walk->prefix.bytes, item.prefix_size);
            write_item(walk->writer, &chunk->text, &item);
            out_char(&chunk->text, '\n');
        } else {
            descend(walk, &item);
        }
    }
}

/* Moves the next items from the top walk to `part`, which must be empty. */
static void cut_chunk(struct walk *top, struct walk *part)
{
    part->writer = top->writer;
    out_bytes(out_reset(&part->prefix), top->prefix.bytes, top->prefix.size);
    for (size_t nodes = 0; nodes < NODES_PER_CHUNK && top->pending.count;) {
        struct item item = top->pending.items[--top->pending.count];
        if (item.kind == ITEM_SUBTREE && top->writer->sizes[item.node] > NODES_PER_CHUNK) {
            descend(top, &item);
            item.kind = ITEM_PREFIX;
        }
        nodes += item.kind == ITEM_SUBTREE ? top->writer->sizes[item.node] : 1;
        vec_push(&part->pending, item);
    }
    vec_reverse(&part->pending);
}

/* Waits for the chunk, formats what remains of it, and writes its text. It can then be reused. */
static void flush_chunk(struct out *out, struct chunk *chunk, struct pool *pool)
{
    pool_help_until(pool, &chunk->done);
    while (chunk->text.size && !out->failure) {
        out_large(out, out_span(&chunk->text));
        out_reset(&chunk->text);
        write_chunk(chunk);
    }
    chunk->walk.pending.count = 0;
}

static void write_in_chunks(struct out *out, const struct writer *self, struct pool *pool)
{
    size_t count = 2 * (size_t)pool_threads(pool), next = 0;
    struct chunk *chunks = NEW_ALIGNED_ARRAY(struct chunk, count);
    struct walk top = {.writer = self};
    for (queue_children(&top, TREE_ROOT); top.pending.count && !out->failure; next++) {
        struct chunk *chunk = &chunks[next % count];
        flush_chunk(out, chunk, pool);
        cut_chunk(&top, &chunk->walk);
        pool_submit(pool, &chunk->done, write_chunk, chunk);
    }
    for (size_t i = 0; i < count; i++) {
        struct chunk *chunk = &chunks[(next + i) % count];
        flush_chunk(out, chunk, pool);
        walk_deinit(&chunk->walk);
        out_deinit(&chunk->text);
    }
    walk_deinit(&top);
    free(chunks);
}

static u32 *count_subtrees(const struct prefix_tree *tree)
{
    u32 *sizes = NEW_ARRAY(u32, tree->nodes.count);
    for (size_t node = tree->nodes.count - 1; node > TREE_ROOT; node--)
        sizes[tree->nodes.items[node].parent] += ++sizes[node];
    return sizes;
}

void export_folded(struct out *out, const struct selection *selection, struct name_style style,
                   struct pool *pool)
{
    struct writer self = {.selection = selection};
    style.folded = true;
    call_tree_init(&self.calls, selection, &style);
    tree_children_init(&self.children, &self.calls.tree, NULL);
    self.sizes = count_subtrees(&self.calls.tree);
    write_in_chunks(out, &self, pool);
    free(self.sizes);
    tree_children_deinit(&self.children);
    call_tree_deinit(&self.calls);
}
