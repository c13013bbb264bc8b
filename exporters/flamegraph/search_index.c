#include "exporters/flamegraph/search_index.h"

#include "base/containers/radix_sort.h"

/* Bounds the time that is spent on stacks that add nothing new, as those of a flame chart do. */
#define VISITED_FRAME_LIMIT 4000000

/* The names may take this many thirds of the budget. */
#define THIRDS_FOR_NAMES 2

/* A set's bytes besides its names and weight: two small numbers, and three commas. */
#define SET_OVERHEAD 7

#define MOST_INSERTED 64 /* a set with more names than this is sorted by qsort */

/* Its weights are those of the stacks that are not yet in a set. */
struct indexed_name {
    u64 total, self;
    u32 rank;
    u32 subtree_end; /* of the last outermost frame of this name that weigh_names() has passed */
    size_t last_set; /* the number of the last stack that add_stack() found it in */
};

struct indexer {
    const struct picture *picture;
    const struct call_tree *calls;
    const u32 *label_of;
    size_t size; /* in bytes, so far */

    struct indexed_name *names; /* by text */
    u32 *ranked;                /* the texts, heaviest first */
    u32 listed;                 /* how many of them are written */

    const struct weight *weights; /* by node: its self weight */

    /* The nodes that have one, by its leading zeros, so that only the heaviest need be sorted. */
    VEC(u32) stacks[64];
    u64 rest; /* the weight of the stacks that are in no set */

    struct prefix_tree sets; /* of ranks */
    VEC(u64) set_values;     /* by node of `sets` */
    VEC(u32) set;
    size_t stacks_added, frames_visited;
};

static size_t digit_count(u64 number)
{
    size_t count = 1;
    for (; number >= 10; number /= 10)
        count++;
    return count;
}

/* NULL for the node that holds its parent's self weight in a flame chart. */
static struct indexed_name *name_at(const struct indexer *self, u32 node)
{
    bool is_frame = self->calls->tree.nodes.items[node].value != NO_ID;
    return is_frame ? &self->names[call_tree_name(self->calls, node)->text] : NULL;
}

/* The frame that a node's self weight belongs to. */
static u32 leaf_at(const struct indexer *self, u32 node)
{
    struct tree_node own = self->calls->tree.nodes.items[node];
    return own.value == NO_ID ? own.parent : node;
}

/* A name's total is the sum of its outermost frames' totals. */
static void weigh_names(struct indexer *self)
{
    const struct call_tree *calls = self->calls;
    for (u32 node = 1; node < calls->tree.nodes.count; node++) {
        struct indexed_name *name = name_at(self, node);
        if (name && name->subtree_end <= node) {
            name->subtree_end = calls->ends[node];
            name->total +=
                selection_value(self->picture->widths, self->picture->layout.widths[node]);
        }
        u64 value = selection_value(self->picture->widths, self->weights[node]);
        u32 leaf = leaf_at(self, node);
        if (value && leaf != TREE_ROOT) {
            vec_push(&self->stacks[__builtin_clzll(value)], node);
            name_at(self, leaf)->self += value;
            self->rest += value;
        }
    }
}

static int compare_names(const void *a_id, const void *b_id, void *context)
{
    const struct indexer *self = context;
    u32 a = *(const u32 *)a_id, b = *(const u32 *)b_id;
    int order = COMPARE(self->names[b].total, self->names[a].total);
    return order ? order
                 : strcmp(interned(&self->calls->texts, a), interned(&self->calls->texts, b));
}

static size_t size_of_name(const struct indexer *self, u32 text)
{
    size_t size = 2 * digit_count(self->names[text].total) + sizeof "\"\", ,,";
    if (self->label_of[text] != NO_ID)
        return size + digit_count(self->label_of[text]);
    for (const char *at = interned(&self->calls->texts, text); *at; at++)
        size += strchr("&<>\"\\", *at) ? strlen("&amp;") : 1;
    return size;
}

static void list_names(struct indexer *self, size_t budget)
{
    u32 count = self->calls->texts.entries.count;
    self->ranked = sorted_ids(count, compare_names, self);
    for (u32 rank = 0; rank < count; rank++)
        self->names[self->ranked[rank]].rank = rank;
    while (self->listed < count && self->size < budget &&
           self->names[self->ranked[self->listed]].total)
        self->size += size_of_name(self, self->ranked[self->listed++]);
}

static int compare_ranks(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

static void sort_set(u32 *ranks, size_t count)
{
    if (count > MOST_INSERTED)
        sort_items(ranks, count, sizeof *ranks, compare_ranks, NULL);
    for (size_t i = 1; i < count; i++) {
        u32 rank = ranks[i], *at = &ranks[i];
        for (; at > ranks && at[-1] > rank; at--)
            *at = at[-1];
        *at = rank;
    }
}

/* Moves a stack's weight from its names to its set. A set holds only the names that are listed. */
static void add_stack(struct indexer *self, u32 leaf, u64 weight)
{
    self->set.count = 0;
    self->stacks_added++;
    for (u32 node = leaf; node != TREE_ROOT; node = self->calls->tree.nodes.items[node].parent) {
        struct indexed_name *name = name_at(self, node);
        if (name->last_set != self->stacks_added && name->rank < self->listed) {
            vec_push(&self->set, name->rank);
            name->total -= weight;
        }
        name->last_set = self->stacks_added;
        self->frames_visited++;
    }
    name_at(self, leaf)->self -= weight;
    self->rest -= weight;
    vec_reverse(&self->set); /* callers are mostly heavier than what they call */
    sort_set(self->set.items, self->set.count);

    u32 node = TREE_ROOT, previous = 0;
    vec_foreach (rank, &self->set) {
        node = prefix_tree_child(&self->sets, node, *rank);
        if (node == self->set_values.count) {
            vec_push(&self->set_values, 0);
            self->size += digit_count(*rank - previous) + 1;
        }
        previous = *rank;
    }
    u64 *value = &self->set_values.items[node];
    self->size -= *value ? SET_OVERHEAD + digit_count(*value) : 0;
    *value += weight;
    self->size += SET_OVERHEAD + digit_count(*value);
}

static bool is_full(const struct indexer *self, size_t budget)
{
    return self->size >= budget || self->frames_visited >= VISITED_FRAME_LIMIT;
}

/* Stacks of equal weight are added from left to right. */
static void add_heaviest_stacks(struct indexer *self, size_t budget)
{
    for (size_t zeros = 0; zeros < ARRAY_SIZE(self->stacks) && !is_full(self, budget); zeros++) {
        size_t count = self->stacks[zeros].count;
        struct keyed_id *order = mem_alloc(count, sizeof *order);
        for (size_t i = 0; i < count; i++) {
            u32 node = self->stacks[zeros].items[i];
            u64 value = selection_value(self->picture->widths, self->weights[node]);
            order[i] = (struct keyed_id){.key = ~value, .id = leaf_at(self, node)};
        }
        radix_sort(order, count);
        for (size_t i = 0; i < count && !is_full(self, budget); i++)
            add_stack(self, order[i].id, ~order[i].key);
        free(order);
    }
}

static void write_next(struct out *out, u64 number)
{
    out_char(out, ',');
    out_decimal(out, number);
}

/*
 * Each set is written as its weight, how many names it shares with the set before, how many more it
 * has, and for each of those how far its rank is above that of the name before.
 */
static void write_sets(const struct indexer *self, struct out *out)
{
    struct tree_children children;
    struct tree_walk walk;
    VEC(u32) path = {0};
    size_t shared = 0;
    const char *separator = "";
    tree_children_init(&children, &self->sets, NULL);
    out_char(out, '[');
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        if (walk.leaving) {
            path.count--;
            shared = MIN(shared, path.count);
            continue;
        }
        vec_push(&path, self->sets.nodes.items[walk.node].value);
        u64 value = self->set_values.items[walk.node];
        if (!value)
            continue;
        out_text(out, separator);
        out_decimal(out, value);
        write_next(out, shared);
        write_next(out, path.count - shared);
        for (; shared < path.count; shared++)
            write_next(out, path.items[shared] - (shared ? path.items[shared - 1] : 0));
        separator = ",";
    }
    out_char(out, ']');
    vec_deinit(&path);
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
}

static void write_names(const struct indexer *self, struct json *json)
{
    json_begin_array(json, "names");
    for (u32 rank = 0; rank < self->listed; rank++) {
        u32 text = self->ranked[rank];
        if (self->label_of[text] == NO_ID)
            json_text(json, NULL, interned(&self->calls->texts, text));
        else
            json_number(json, NULL, self->label_of[text]);
    }
    json_end_array(json);

    struct out *out = json_member(json, "restCosts");
    out_char(out, '[');
    for (u32 rank = 0; self->rest && rank < self->listed; rank++) {
        const struct indexed_name *name = &self->names[self->ranked[rank]];
        out_text(out, rank ? "," : "");
        out_decimal(out, name->total);
        write_next(out, name->self);
    }
    out_char(out, ']');

    u64 unlisted = 0;
    for (u32 rank = self->listed; rank < self->calls->texts.entries.count; rank++)
        unlisted = add_saturating(unlisted, self->names[self->ranked[rank]].total);
    json_number(json, "unlisted", unlisted);
}

void picture_write_search_index(const struct picture *picture, struct json *json,
                                const u32 *label_of, size_t budget)
{
    struct indexer self = {
        .picture = picture,
        .calls = &picture->calls,
        .label_of = label_of,
        .weights =
            picture->coloring == COLOR_BY_RATIO ? picture->calls.other_self : picture->calls.self,
        .names = NEW_ARRAY(struct indexed_name, picture->calls.texts.entries.count),
    };
    prefix_tree_init(&self.sets);
    vec_push(&self.set_values, 0);
    weigh_names(&self);
    list_names(&self, budget / 3 * THIRDS_FOR_NAMES);
    add_heaviest_stacks(&self, budget);

    json_begin_object(json, "index");
    write_names(&self, json);
    json_number(json, "rest", self.rest);
    write_sets(&self, json_member(json, "sets"));
    json_end_object(json);

    free(self.names);
    free(self.ranked);
    for (size_t i = 0; i < ARRAY_SIZE(self.stacks); i++)
        vec_deinit(&self.stacks[i]);
    prefix_tree_deinit(&self.sets);
    vec_deinit(&self.set_values);
    vec_deinit(&self.set);
}
