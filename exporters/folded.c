/*
 * A walk of the call tree writes the lines in sorted order without storing them. Each child of a
 * node yields up to two items: its own line, "name 5", and the lines of its subtree, which all
 * begin with "name;". The two are sorted separately, since a sibling such as "name.cold" belongs
 * between them.
 *
 * One walk covers the top of the tree and cuts it into chunks, which any thread can then format.
 */
#include "exporters/folded.h"

#include "base/pipeline.h"

/* A chunk's text is estimated from its prefixes, and from this many more bytes for each node. */
#define USUAL_CHUNK_SIZE MIB
#define BYTES_PER_NODE 200

/* If a chunk has more text than this, the thread that writes the file formats the rest. */
#define CHUNK_TEXT_LIMIT (4 * MIB)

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
};

struct walk {
    const struct writer *writer;
    VEC(struct item) pending; /* the next to be written is last */
    struct out prefix, scratch[2];
};

struct chunk {
    struct walk walk;
    struct out text;
};

struct cutter {
    struct walk top;
    struct out *out;
};

static bool has_line(const struct writer *self, u32 node)
{
    return !weight_is_zero(self->calls.self[node]) ||
           (self->selection->baseline && !weight_is_zero(self->calls.other_self[node]));
}

static void write_item(const struct writer *self, struct out *out, const struct item *item)
{
    out_bytes(out, item->text.bytes, item->text.size);
    out_char(out, item->kind == ITEM_LINE ? ' ' : ';');
    if (item->kind != ITEM_LINE)
        return;
    if (self->selection->baseline) {
        struct weight before = self->calls.other_self[item->node];
        selection_write_value(self->selection, out,
                              selection_baseline_value(self->selection, before));
        out_char(out, ' ');
    }
    selection_write_value(self->selection, out,
                          selection_value(self->selection, self->calls.self[item->node]));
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

static bool extends(struct span text, struct span start)
{
    return text.size > start.size && memcmp(text.bytes, start.bytes, start.size) == 0;
}

/* The children are in order of their names, which is enough unless one name extends another. */
static void queue_children(struct walk *walk, u32 node)
{
    const struct writer *self = walk->writer;
    const u32 *ends = self->calls.ends;
    size_t first = walk->pending.count;
    for (u32 child = node + 1; child < ends[node]; child = ends[child]) {
        struct span text = call_tree_text(&self->calls, child);
        if (has_line(self, child))
            vec_push(&walk->pending, {text, child, ITEM_LINE, walk->prefix.size});
        if (ends[child] > child + 1)
            vec_push(&walk->pending, {text, child, ITEM_SUBTREE, walk->prefix.size});
    }
    struct item *items = walk->pending.items;
    bool has_longer_name = false;
    for (size_t i = first + 1; i < walk->pending.count; i++)
        has_longer_name |=
            items[i].node != items[i - 1].node && extends(items[i].text, items[i - 1].text);
    for (size_t low = first, end = walk->pending.count; low + 1 < end; low++, end--) {
        struct item swapped = items[low];
        items[low] = items[end - 1];
        items[end - 1] = swapped;
    }
    if (has_longer_name)
        sort_items(items + first, walk->pending.count - first, sizeof *items, compare_backwards,
                   walk);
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

static bool cut_chunk(void *context, void *chunk)
{
    struct cutter *cutter = context;
    struct walk *top = &cutter->top, *part = &((struct chunk *)chunk)->walk;
    part->writer = top->writer;
    part->pending.count = 0;
    out_bytes(out_reset(&part->prefix), top->prefix.bytes, top->prefix.size);
    for (u64 filled = 0; filled < USUAL_CHUNK_SIZE && top->pending.count;) {
        struct item item = top->pending.items[--top->pending.count];
        u64 nodes = item.kind == ITEM_LINE ? 1 : top->writer->calls.ends[item.node] - item.node - 1;
        u64 size = nodes * (item.prefix_size + BYTES_PER_NODE);
        if (item.kind == ITEM_SUBTREE && size > USUAL_CHUNK_SIZE / 2) {
            descend(top, &item);
            item.kind = ITEM_PREFIX;
            size = BYTES_PER_NODE;
        }
        filled += size;
        vec_push(&part->pending, item);
    }
    vec_reverse(&part->pending);
    return part->pending.count && !cutter->out->failure;
}

/* Writes the chunk's text, and formats and writes whatever remains of it. */
static void flush_chunk(void *context, void *argument)
{
    struct out *out = ((struct cutter *)context)->out;
    struct chunk *chunk = argument;
    while (chunk->text.size && !out->failure) {
        out_large(out, out_span(&chunk->text));
        out_reset(&chunk->text);
        write_chunk(chunk);
    }
}

static void chunk_deinit(void *argument)
{
    struct chunk *chunk = argument;
    walk_deinit(&chunk->walk);
    out_deinit(&chunk->text);
}

void export_folded(struct out *out, const struct selection *selection, struct name_style style,
                   struct pool *pool)
{
    static const struct pipeline steps = {.chunk_size = sizeof(struct chunk),
                                          .cut = cut_chunk,
                                          .work = write_chunk,
                                          .collect = flush_chunk,
                                          .deinit = chunk_deinit};
    struct writer self = {.selection = selection};
    style.folded = true;
    call_tree_init(&self.calls, selection, &style, NULL, pool);
    struct cutter cutter = {.top = {.writer = &self}, .out = out};
    queue_children(&cutter.top, TREE_ROOT);
    pipeline_run(&steps, &cutter, pool);
    walk_deinit(&cutter.top);
    call_tree_deinit(&self.calls);
}
