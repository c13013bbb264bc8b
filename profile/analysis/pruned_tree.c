#include "profile/analysis/pruned_tree.h"

#include "profile/analysis/stats/group_tree.h"

/* What all the weight of one event scores. Integers add up alike in any order. */
#define WHOLE_SCORE 0x1p40

struct builder {
    struct outline *outline;
    const struct profile *profile;
    const struct chronicle *chronicle;
    struct prefix_tree tree; /* of frames; outline->node_of is in this until it is numbered */
};

static void build_tree(struct builder *self)
{
    const struct prefix_tree *stacks = &self->profile->stacks;
    u32 *node_of = self->outline->node_of;
    prefix_tree_init(&self->tree);
    for (u32 stack = 1; stack < stacks->nodes.count; stack++) {
        const struct location *location = profile_leaf(self->profile, stack);
        u32 node = node_of[stacks->nodes.items[stack].parent];
        for (u32 i = 0; i < location->frame_count; i++)
            node = prefix_tree_child(&self->tree, node, location->frames[i]);
        node_of[stack] = node;
    }
}

/* By node: the shares that its subtree has of each event, added up. Not 0 if it has a row. */
static u64 *score_nodes(const struct builder *self)
{
    const struct profile *profile = self->profile;
    const u32 *node_of = self->outline->node_of;
    u64 *scores = NEW_ARRAY(u64, self->tree.nodes.count);
    vec_foreach (row, &profile->rows) {
        u64 whole = MAX(profile->events.items[row->key.event].kept.period, 1);
        scores[node_of[row->key.stack]] +=
            1 + (u64)(WHOLE_SCORE * (double)row->weight.period / (double)whole);
    }
    vec_foreach (moment, &self->chronicle->moments)
        scores[node_of[moment->key.stack]]++;
    for (size_t node = self->tree.nodes.count - 1; node > TREE_ROOT; node--)
        scores[self->tree.nodes.items[node].parent] += scores[node];
    return scores;
}

static size_t count_above(const u64 *scores, size_t count, u64 threshold)
{
    size_t above = 0;
    for (size_t i = 0; i < count; i++)
        above += scores[i] > threshold;
    return above;
}

/* The least that no more than `limit` scores are above. */
static u64 find_threshold(const u64 *scores, size_t count, size_t limit)
{
    u64 low = 0, high = scores[TREE_ROOT];
    while (low < high) {
        u64 middle = low + (high - low) / 2;
        if (count_above(scores, count, middle) > limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `anchors` has for each node the nearest above it that stays. */
static void count_losses(struct builder *self, const u32 *anchors)
{
    const struct profile *profile = self->profile;
    const struct tree_node *nodes = self->tree.nodes.items;
    text_id *names = NEW_ARRAY(text_id, self->tree.nodes.count);
    for (size_t node = 1; node < self->tree.nodes.count; node++)
        names[node] =
            profile->functions.items[profile->frames.items[nodes[node].value].function].name;
    u32 *repeats = count_repeats(&self->tree, names, profile->strings.entries.count);

    vec_foreach (row, &profile->rows) {
        u32 leaf = self->outline->node_of[row->key.stack];
        for (u32 node = nodes[leaf].parent; node != anchors[leaf]; node = nodes[node].parent) {
            struct outline_loss_key key = {profile->frames.items[nodes[node].value].function,
                                           row->key.event,
                                           self->outline->place_of[row->key.context]};
            if (!repeats[node] && names[node] != names[leaf])
                weight_add(&table_entry(&self->outline->losses, &key)->weight, row->weight);
        }
    }
    free(repeats);
    free(names);
}

/* Moves the stacks that end beyond the nodes that stay to shortcuts, which are new nodes. */
static void prune(struct builder *self, const u64 *scores, u64 threshold)
{
    struct prefix_tree *tree = &self->tree;
    u32 *anchors = NEW_ARRAY(u32, tree->nodes.count), mark = self->profile->frames.count;
    for (size_t node = 1; node < tree->nodes.count; node++) {
        u32 parent = tree->nodes.items[node].parent;
        anchors[node] = scores[parent] > threshold ? parent : anchors[parent];
    }
    count_losses(self, anchors);

    for (size_t stack = 1; stack < self->profile->stacks.nodes.count; stack++) {
        u32 *node = &self->outline->node_of[stack];
        struct tree_node end = tree->nodes.items[*node];
        if (end.parent != anchors[*node])
            *node =
                prefix_tree_child(tree, prefix_tree_child(tree, anchors[*node], mark), end.value);
    }
    free(anchors);
    self->outline->is_pruned = true;
}

/* Lists the nodes that have a score, depth first and in order of their frames. */
static void number_nodes(struct builder *self, const u64 *scores)
{
    struct outline *outline = self->outline;
    u32 *ranks = NEW_ARRAY(u32, self->profile->frames.count + 1),
        *numbers = NEW_ARRAY(u32, self->tree.nodes.count);
    for (u32 frame = 0; frame <= self->profile->frames.count; frame++)
        ranks[frame] = frame;

    struct tree_children children;
    struct tree_walk walk;
    tree_children_init(&children, &self->tree, ranks);
    vec_push(&outline->nodes, {0});
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        struct tree_node node = self->tree.nodes.items[walk.node];
        if (!walk.leaving && !scores[walk.node]) {
            tree_walk_skip_children(&walk);
        } else if (!walk.leaving) {
            numbers[walk.node] = outline->nodes.count;
            vec_push(&outline->nodes,
                     {outline->nodes.items[numbers[node.parent]].depth + 1, node.value});
        }
    }
    for (size_t stack = 1; stack < self->profile->stacks.nodes.count; stack++)
        outline->node_of[stack] = numbers[outline->node_of[stack]];

    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
    free(numbers);
    free(ranks);
}

static struct outline_key key_of(const struct outline *outline, const struct row_key *key)
{
    u32 location = outline->profile->stacks.nodes.items[key->stack].value;
    return (struct outline_key){outline->node_of[key->stack], key->event,
                                outline->place_of[key->context],
                                outline->spot_of ? outline->spot_of[location] : NO_ID};
}

static int compare_rows(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct outline_key *x = a, *y = b;
    int order = COMPARE(x->node, y->node);
    order = order ? order : COMPARE(x->event, y->event);
    order = order ? order : COMPARE(x->spot, y->spot);
    return order ? order : COMPARE(x->context, y->context);
}

static int compare_losses(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct outline_loss_key *x = a, *y = b;
    int order = COMPARE(x->function, y->function);
    order = order ? order : COMPARE(x->event, y->event);
    return order ? order : COMPARE(x->context, y->context);
}

static void gather_rows(struct builder *self)
{
    struct outline *outline = self->outline;
    TABLE(struct outline_row) rows = {0};
    vec_foreach (row, &self->profile->rows) {
        struct outline_key key = key_of(outline, &row->key);
        weight_add(&table_entry(&rows, &key)->weight, row->weight);
    }
    vec_foreach (moment, &self->chronicle->moments) {
        struct outline_key key = key_of(outline, &moment->key);
        table_intern(&rows, &key);
    }
    vec_sort(&rows, compare_rows, NULL); /* which ends its use as a table */
    vec_foreach (row, &rows)
        table_entry(&outline->rows, &row->key)->weight = row->weight;
    table_deinit(&rows);
    vec_sort(&outline->losses, compare_losses, NULL);
}

u32 *outline_places(const struct profile *profile)
{
    return rank_ids(profile->contexts.count, profile_compare_context_ids, profile);
}

static void begin(struct outline *outline, const struct profile *profile, const u32 *spot_of)
{
    *outline = (struct outline){
        .contexts = sorted_ids(profile->contexts.count, profile_compare_context_ids, profile),
        .place_of = outline_places(profile),
        .node_of = NEW_ARRAY(u32, profile->stacks.nodes.count),
        .profile = profile,
        .spot_of = spot_of,
    };
}

void outline_init_flat(struct outline *outline, const struct profile *profile, const u32 *spot_of)
{
    begin(outline, profile, spot_of);
    const struct chronicle none = {0};
    gather_rows(&(struct builder){.outline = outline, .profile = profile, .chronicle = &none});
}

void outline_init(struct outline *outline, const struct profile *profile, const u32 *spot_of,
                  const struct chronicle *chronicle, size_t limit)
{
    begin(outline, profile, spot_of);
    struct builder self = {.outline = outline, .profile = profile, .chronicle = chronicle};
    build_tree(&self);
    u64 *scores = score_nodes(&self);
    if (count_above(scores, self.tree.nodes.count, 0) > limit) {
        /* The other half is for the shortcuts. */
        prune(&self, scores, find_threshold(scores, self.tree.nodes.count, limit / 2));
        free(scores);
        scores = score_nodes(&self);
    }
    number_nodes(&self, scores);
    free(scores);
    prefix_tree_deinit(&self.tree);
    gather_rows(&self);
}

void outline_deinit(struct outline *outline)
{
    vec_deinit(&outline->nodes);
    table_deinit(&outline->rows);
    table_deinit(&outline->losses);
    free(outline->contexts);
    free(outline->node_of);
    free(outline->place_of);
}

u32 outline_find_row(const struct outline *outline, const struct row_key *key)
{
    struct outline_key wanted = key_of(outline, key);
    return table_find(&outline->rows, &wanted);
}
