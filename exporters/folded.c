/*
 * The lines come out sorted without ever being stored, from a walk of the call tree. Each child of
 * a node offers up to two things: its own line, "name 5", and the lines beneath it, which all begin
 * "name;". These are sorted apart, since a sibling such as "name.cold" belongs between them.
 */
#include "exporters/folded.h"

struct item {
    struct span text;
    u32 node;
    bool is_subtree; /* otherwise the node's own line */
    size_t prefix_size;
};

struct writer {
    const struct selection *selection;
    struct call_tree calls;
    struct tree_children children;
    VEC(struct item) pending; /* the next to be written is last */
    struct out prefix, scratch[2];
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
    out_char(out, item->is_subtree ? ';' : ' ');
    if (item->is_subtree)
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
    struct writer *self = context;
    const struct item *x = a, *y = b;
    int order = memcmp(y->text.bytes, x->text.bytes, MIN(x->text.size, y->text.size));
    if (order)
        return order;
    if (x->node == y->node)
        return COMPARE(y->is_subtree, x->is_subtree);
    write_item(self, out_reset(&self->scratch[0]), x);
    write_item(self, out_reset(&self->scratch[1]), y);
    return strcmp(out_string(&self->scratch[1]), out_string(&self->scratch[0]));
}

static void queue_children(struct writer *self, u32 node)
{
    const u32 *children = &self->children.ids[self->children.first[node]];
    size_t count = self->children.first[node + 1] - self->children.first[node];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&self->children.first[children[i]]);
        __builtin_prefetch(&self->calls.self.items[children[i]]);
        __builtin_prefetch(&self->calls.tree.nodes.items[children[i]]);
    }

    size_t first = self->pending.count;
    for (const u32 *child = children; child < children + count; child++) {
        struct span text = call_tree_text(&self->calls, *child);
        if (has_children(self, *child)) {
            __builtin_prefetch(&self->children.ids[self->children.first[*child]]);
            vec_push(&self->pending, {text, *child, true, self->prefix.size});
        }
        if (has_line(self, *child))
            vec_push(&self->pending, {text, *child, false, self->prefix.size});
    }
    if (self->pending.count > first + 1)
        sort_items(self->pending.items + first, self->pending.count - first, sizeof(struct item),
                   compare_backwards, self);
}

void export_folded(struct out *out, const struct selection *selection, struct label_style style)
{
    struct writer self = {.selection = selection};
    style.folded = true;
    call_tree_init(&self.calls, selection, &style);
    tree_children_init(&self.children, &self.calls.tree, NULL);

    queue_children(&self, TREE_ROOT);
    while (self.pending.count && !out->failure) {
        struct item item = self.pending.items[--self.pending.count];
        self.prefix.size = item.prefix_size;
        if (item.is_subtree) {
            write_item(&self, &self.prefix, &item);
            queue_children(&self, item.node);
        } else {
            out_bytes(out, self.prefix.bytes, self.prefix.size);
            write_item(&self, out, &item);
            out_char(out, '\n');
        }
    }

    call_tree_deinit(&self.calls);
    tree_children_deinit(&self.children);
    vec_deinit(&self.pending);
    out_deinit(&self.prefix);
    out_deinit(&self.scratch[0]);
    out_deinit(&self.scratch[1]);
}
