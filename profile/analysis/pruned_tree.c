#include "profile/analysis/pruned_tree.h"

#include "profile/analysis/stats/group_tree.h"

/*
 * The score of one event's whole weight. Scores are integers, so their sum does not depend on
 * order.
 */
#define WHOLE_SCORE 0x1p40

struct site {
    u32 frame, listed;
};

struct builder {
    struct pruned_tree *pruned;
    const struct profile *profile;
    const struct timeline *timeline;
    struct prefix_tree tree;  /* of sites; `node_of` refers to it until number_nodes() */
    TABLE(struct site) sites; /* a frame that has no instruction has its own id here */
};

static u32 listed_at(const struct pruned_tree *pruned, u32 location)
{
    return pruned->listed_of ? pruned->listed_of[location] : NO_ID;
}

static u32 function_at(const struct builder *self, u32 node)
{
    u32 frame = self->sites.items[self->tree.nodes.items[node].value].frame;
    return self->profile->frames.items[frame].function;
}

static void build_tree(struct builder *self)
{
    const struct prefix_tree *stacks = &self->profile->stacks;
    u32 *node_of = self->pruned->node_of;
    for (u32 frame = 0; frame <= self->profile->frames.count; frame++)
        table_intern(&self->sites, &(struct site){.frame = frame, .listed = NO_ID});
    bool *has_callees = NEW_ARRAY(bool, stacks->nodes.count);
    for (u32 stack = 1; stack < stacks->nodes.count; stack++)
        has_callees[stacks->nodes.items[stack].parent] = true;

    prefix_tree_init(&self->tree);
    for (u32 stack = 1; stack < stacks->nodes.count; stack++) {
        const struct location *location = profile_leaf(self->profile, stack);
        u32 node = node_of[stacks->nodes.items[stack].parent];
        u32 listed =
            has_callees[stack] ? listed_at(self->pruned, stacks->nodes.items[stack].value) : NO_ID;
        for (u32 i = 0; i < location->frame_count; i++) {
            u32 site = location->frames[i];
            if (listed != NO_ID && i + 1 == location->frame_count)
                site = table_intern(&self->sites, &(struct site){.frame = site, .listed = listed});
            node = prefix_tree_child(&self->tree, node, site);
        }
        node_of[stack] = node;
    }
    free(has_callees);
}

/*
 * Scores each node by the sum of its subtree's shares of each event. A subtree with any row scores
 * above 0.
 */
static u64 *score_nodes(const struct builder *self)
{
    const struct profile *profile = self->profile;
    const u32 *node_of = self->pruned->node_of;
    u64 *scores = NEW_ARRAY(u64, self->tree.nodes.count);
    vec_foreach (row, &profile->rows) {
        u64 whole = MAX(profile->events.items[row->key.event].kept.period, 1);
        scores[node_of[row->key.stack]] +=
            1 + (u64)(WHOLE_SCORE * (double)row->weight.period / (double)whole);
    }
    vec_foreach (sample, &self->timeline->samples) {
        scores[node_of[sample->key.stack]]++;
        if (sample->waker_plus_one)
            scores[node_of[profile->wakers.items[sample->waker_plus_one - 1].stack]]++;
    }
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

/* The lowest threshold that at most `limit` scores exceed. */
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

/* `anchors` has each node's nearest ancestor that survives the pruning. */
static void count_losses(struct builder *self, const u32 *anchors)
{
    const struct profile *profile = self->profile;
    const struct tree_node *nodes = self->tree.nodes.items;
    text_id *names = NEW_ARRAY(text_id, self->tree.nodes.count);
    for (size_t node = 1; node < self->tree.nodes.count; node++)
        names[node] = profile->functions.items[function_at(self, node)].name;
    u32 *repeats = count_repeats(&self->tree, names, profile->strings.entries.count);

    vec_foreach (row, &profile->rows) {
        u32 leaf = self->pruned->node_of[row->key.stack];
        for (u32 node = nodes[leaf].parent; node != anchors[leaf]; node = nodes[node].parent) {
            struct pruned_tree_loss_key key = {.function = function_at(self, node),
                                               .event = row->key.event,
                                               .context = self->pruned->rank_of[row->key.context]};
            if (!repeats[node] && names[node] != names[leaf])
                weight_add(&table_entry(&self->pruned->losses, &key)->weight, row->weight);
        }
    }
    free(repeats);
    free(names);
}

/*
 * Moves each stack that ends in a pruned subtree to a new path: its anchor, [pruned], and its leaf.
 */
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
        u32 *node = &self->pruned->node_of[stack];
        struct tree_node end = tree->nodes.items[*node];
        if (end.parent != anchors[*node])
            *node =
                prefix_tree_child(tree, prefix_tree_child(tree, anchors[*node], mark), end.value);
    }
    free(anchors);
    self->pruned->is_pruned = true;
}

static int compare_sites(const void *a, const void *b, void *context)
{
    const struct site *sites = context, *x = &sites[*(const u32 *)a], *y = &sites[*(const u32 *)b];
    int order = COMPARE(x->frame, y->frame);
    return order ? order : COMPARE(x->listed, y->listed);
}

/* Lists the nodes that have a score, depth first and in order of their frames. */
static void number_nodes(struct builder *self, const u64 *scores)
{
    struct pruned_tree *pruned = self->pruned;
    u32 *ranks = rank_ids(self->sites.count, compare_sites, self->sites.items),
        *numbers = NEW_ARRAY(u32, self->tree.nodes.count);

    struct tree_children children;
    struct tree_walk walk;
    tree_children_init(&children, &self->tree, ranks);
    vec_push(&pruned->nodes, {.listed = NO_ID});
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        struct tree_node node = self->tree.nodes.items[walk.node];
        if (!walk.leaving && !scores[walk.node]) {
            tree_walk_skip_children(&walk);
        } else if (!walk.leaving) {
            numbers[walk.node] = pruned->nodes.count;
            vec_push(&pruned->nodes, {.depth = pruned->nodes.items[numbers[node.parent]].depth + 1,
                                      .frame = self->sites.items[node.value].frame,
                                      .listed = self->sites.items[node.value].listed});
        }
    }
    for (size_t stack = 1; stack < self->profile->stacks.nodes.count; stack++)
        pruned->node_of[stack] = numbers[pruned->node_of[stack]];

    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
    free(numbers);
    free(ranks);
}

static struct pruned_tree_key key_of(const struct pruned_tree *pruned, const struct row_key *key)
{
    u32 location = pruned->profile->stacks.nodes.items[key->stack].value;
    return (struct pruned_tree_key){.node = pruned->node_of[key->stack],
                                    .event = key->event,
                                    .context = pruned->rank_of[key->context],
                                    .instruction =
                                        pruned->range_of ? pruned->range_of[location] : NO_ID,
                                    .listed = listed_at(pruned, location)};
}

static int compare_rows(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pruned_tree_key *x = a, *y = b;
    int order = COMPARE(x->node, y->node);
    order = order ? order : COMPARE(x->event, y->event);
    order = order ? order : COMPARE(x->instruction, y->instruction);
    order = order ? order : COMPARE(x->listed, y->listed);
    return order ? order : COMPARE(x->context, y->context);
}

static int compare_losses(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pruned_tree_loss_key *x = a, *y = b;
    int order = COMPARE(x->function, y->function);
    order = order ? order : COMPARE(x->event, y->event);
    return order ? order : COMPARE(x->context, y->context);
}

static void gather_rows(struct builder *self)
{
    struct pruned_tree *pruned = self->pruned;
    TABLE(struct pruned_tree_row) rows = {0};
    vec_foreach (row, &self->profile->rows) {
        struct pruned_tree_key key = key_of(pruned, &row->key);
        weight_add(&table_entry(&rows, &key)->weight, row->weight);
    }
    vec_foreach (sample, &self->timeline->samples) {
        struct pruned_tree_key key = key_of(pruned, &sample->key);
        table_intern(&rows, &key);
    }
    vec_sort(&rows, compare_rows, NULL); /* no lookups from here on */
    vec_foreach (row, &rows)
        table_entry(&pruned->rows, &row->key)->weight = row->weight;
    table_deinit(&rows);
    vec_sort(&pruned->losses, compare_losses, NULL);
}

u32 *pruned_tree_context_ranks(const struct profile *profile)
{
    return rank_ids(profile->contexts.count, profile_compare_context_ids, profile);
}

static void begin(struct pruned_tree *pruned, const struct profile *profile, const u32 *range_of,
                  const u32 *listed_of)
{
    *pruned = (struct pruned_tree){
        .contexts = sorted_ids(profile->contexts.count, profile_compare_context_ids, profile),
        .rank_of = pruned_tree_context_ranks(profile),
        .node_of = NEW_ARRAY(u32, profile->stacks.nodes.count),
        .profile = profile,
        .range_of = range_of,
        .listed_of = listed_of,
    };
}

void pruned_tree_init_flat(struct pruned_tree *pruned, const struct profile *profile,
                           const u32 *range_of, const u32 *listed_of)
{
    begin(pruned, profile, range_of, listed_of);
    const struct timeline none = {0};
    gather_rows(&(struct builder){.pruned = pruned, .profile = profile, .timeline = &none});
}

void pruned_tree_init(struct pruned_tree *pruned, const struct profile *profile,
                      const u32 *range_of, const u32 *listed_of, const struct timeline *timeline,
                      size_t limit)
{
    begin(pruned, profile, range_of, listed_of);
    struct builder self = {.pruned = pruned, .profile = profile, .timeline = timeline};
    build_tree(&self);
    u64 *scores = score_nodes(&self);
    if (count_above(scores, self.tree.nodes.count, 0) > limit) {
        /* Half of the limit is kept for the nodes that prune() adds. */
        prune(&self, scores, find_threshold(scores, self.tree.nodes.count, limit / 2));
        free(scores);
        scores = score_nodes(&self);
    }
    number_nodes(&self, scores);
    free(scores);
    prefix_tree_deinit(&self.tree);
    table_deinit(&self.sites);
    gather_rows(&self);
}

void pruned_tree_deinit(struct pruned_tree *pruned)
{
    vec_deinit(&pruned->nodes);
    table_deinit(&pruned->rows);
    table_deinit(&pruned->losses);
    free(pruned->contexts);
    free(pruned->node_of);
    free(pruned->rank_of);
}

u32 pruned_tree_find_row(const struct pruned_tree *pruned, const struct row_key *key)
{
    struct pruned_tree_key wanted = key_of(pruned, key);
    return table_find(&pruned->rows, &wanted);
}
