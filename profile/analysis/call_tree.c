#include "profile/analysis/call_tree.h"

#include "profile/contexts.h"

#define LOOK_AHEAD 8 /* rows */

/* A cache entry: the node that a stack of the profile last mapped to, and under which root. */
struct cached_node {
    u32 root_plus_one, node;
};

struct builder {
    struct call_tree *calls;
    const struct selection *selection, *other;
    const struct tree_node *stacks;
    struct node_namer namer;
    struct cached_node *cache;
    enum thread_state *states; /* by context, or NULL */
    VEC(u32) path, previous_nodes;
};

/* Most of a stack is shared with one seen before, so only the rest is looked up. */
static u32 place_from_root(struct builder *self, const struct row_key *row)
{
    struct prefix_tree *tree = &self->calls->tree;
    u32 thread = node_namer_thread(&self->namer, row->context);
    u32 root = thread == NO_ID ? TREE_ROOT : prefix_tree_child(tree, TREE_ROOT, thread);

    u32 stack = row->stack;
    self->path.count = 0;
    for (; stack != TREE_ROOT && self->cache[stack].root_plus_one != root + 1;
         stack = self->stacks[stack].parent)
        vec_push(&self->path, stack);

    u32 node = stack == TREE_ROOT ? root : self->cache[stack].node;
    while (self->path.count) {
        stack = self->path.items[--self->path.count];
        struct name_run run = node_namer_location(&self->namer, self->stacks[stack].value);
        for (u32 i = 0; i < run.count; i++)
            node = prefix_tree_child(tree, node, self->namer.runs.items[run.first + i]);
        self->cache[stack] = (struct cached_node){.root_plus_one = root + 1, .node = node};
    }
    return node;
}

/* Leaves a row's names in `path`, so that the one that belongs nearest the tree's root is last. */
static void list_node_names(struct builder *self, const struct row_key *row)
{
    self->path.count = 0;
    for (u32 stack = row->stack; stack != TREE_ROOT; stack = self->stacks[stack].parent) {
        struct name_run run = node_namer_location(&self->namer, self->stacks[stack].value);
        for (u32 i = run.count; i > 0; i--)
            vec_push(&self->path, self->namer.runs.items[run.first + i - 1]);
    }
    u32 thread = node_namer_thread(&self->namer, row->context);
    if (thread != NO_ID)
        vec_push(&self->path, thread);
    if (self->namer.style->reverse)
        vec_reverse(&self->path);
}

static u32 place_from_leaf(struct builder *self, const struct row_key *row)
{
    list_node_names(self, row);
    u32 node = TREE_ROOT;
    while (self->path.count)
        node = prefix_tree_child(&self->calls->tree, node, self->path.items[--self->path.count]);
    return node;
}

/*
 * In a flame chart, a sample shares nodes only with the previous sample. A function's self time
 * between two calls becomes a child without a name, which keeps the later call in its place.
 */
static u32 place_in_time(struct builder *self, const struct row_key *row)
{
    list_node_names(self, row);
    struct prefix_tree *tree = &self->calls->tree;
    u32 node = TREE_ROOT;
    for (size_t depth = 0; depth <= self->path.count; depth++) {
        u32 name =
            depth < self->path.count ? self->path.items[self->path.count - 1 - depth] : NO_ID;
        if (depth >= self->previous_nodes.count ||
            tree->nodes.items[self->previous_nodes.items[depth]].value != name) {
            self->previous_nodes.count = depth;
            vec_push(&self->previous_nodes, tree->nodes.count);
            vec_push(&tree->nodes, {.parent = node, .value = name});
        }
        node = self->previous_nodes.items[depth];
    }
    return node;
}

static void grow_weights(struct builder *self)
{
    struct call_tree *calls = self->calls;
    size_t more = calls->tree.nodes.count - calls->self.count;
    vec_reserve(&calls->self, more);
    memset(calls->self.items + calls->self.count, 0, more * sizeof *calls->self.items);
    calls->self.count += more;
    while (self->other && calls->other_self.count < calls->self.count)
        vec_push(&calls->other_self, {0});
    for (size_t state = 0; self->states && state < STATE_COUNT; state++) {
        while (calls->self_in_state[state].count < calls->self.count)
            vec_push(&calls->self_in_state[state], {0});
    }
}

static void add(struct builder *self, const struct row_key *row, struct weight weight)
{
    bool is_own = selection_has(self->selection, row),
         is_other = self->other && selection_has(self->other, row);
    if (!is_own && !is_other)
        return;
    const struct name_style *style = self->namer.style;
    u32 node = style->in_time   ? place_in_time(self, row)
               : style->reverse ? place_from_leaf(self, row)
                                : place_from_root(self, row);
    grow_weights(self);
    if (is_other)
        weight_add(&self->calls->other_self.items[node], weight);
    if (is_own)
        weight_add(&self->calls->self.items[node], weight);
    if (is_own && self->states && self->states[row->context] != STATE_COUNT)
        weight_add(&self->calls->self_in_state[self->states[row->context]].items[node], weight);
}

static int compare_samples(const void *a_id, const void *b_id, void *context)
{
    const struct node_namer *namer = context;
    const struct profile *profile = namer->profile;
    const struct timed_sample *a = &profile->timeline.items[*(const u32 *)a_id];
    const struct timed_sample *b = &profile->timeline.items[*(const u32 *)b_id];
    const struct context *x = &profile->contexts.items[a->key.context];
    const struct context *y = &profile->contexts.items[b->key.context];
    u32 x_root = profile_root(profile, a->key.context),
        y_root = profile_root(profile, b->key.context);
    if (x_root != y_root)
        return COMPARE(x_root, y_root);
    if (x->input != y->input)
        return COMPARE(x->input, y->input);
    for (text_id key = LABEL_PID; key <= LABEL_TID && !namer->style->by_cpu; key++) {
        if (context_id(x, key) != context_id(y, key))
            return COMPARE(context_id(x, key), context_id(y, key));
    }
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->position != b->position ? COMPARE(a->position, b->position)
                                      : COMPARE(a->key.event, b->key.event);
}

static void add_timeline(struct builder *self, const struct profile *profile)
{
    u32 *order = sorted_ids(profile->timeline.count, compare_samples, &self->namer);
    for (size_t i = 0; i < profile->timeline.count; i++) {
        const struct timed_sample *row = &profile->timeline.items[order[i]];
        add(self, &row->key, row->weight);
    }
    free(order);
}

static void add_rows(struct builder *self, const struct profile *profile)
{
    /* There is about a node for each stack, and growing to that by steps would copy them all. */
    vec_reserve(&self->calls->tree.nodes, profile->stacks.nodes.count + profile->contexts.count);
    vec_reserve(&self->calls->self, self->calls->tree.nodes.capacity);
    const struct row *rows = profile->rows.items;
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (i + LOOK_AHEAD < profile->rows.count) {
            u32 caller = self->stacks[rows[i + LOOK_AHEAD].key.stack].parent;
            __builtin_prefetch(&self->stacks[caller]);
            __builtin_prefetch(&self->cache[caller]);
        }
        add(self, &rows[i].key, rows[i].weight);
    }
}

void call_tree_init(struct call_tree *calls, const struct selection *selection,
                    const struct name_style *style)
{
    const struct profile *profile = selection->profile;
    *calls = (struct call_tree){0};
    prefix_tree_init(&calls->tree);
    struct builder builder = {
        .calls = calls,
        .selection = selection,
        .other = selection->divisor ? selection->divisor : selection->baseline,
        .stacks = profile->stacks.nodes.items,
        .cache = NEW_ARRAY(struct cached_node, profile->stacks.nodes.count),
        .states = style->states ? profile_context_states(profile) : NULL,
    };
    node_namer_init(&builder.namer, &calls->node_names, &calls->texts, profile, style);

    if (style->in_time) {
        add_timeline(&builder, profile);
    } else {
        add_rows(&builder, profile);
    }
    grow_weights(&builder);

    node_namer_deinit(&builder.namer);
    free(builder.cache);
    free(builder.states);
    vec_deinit(&builder.path);
    vec_deinit(&builder.previous_nodes);
}

void call_tree_deinit(struct call_tree *calls)
{
    prefix_tree_deinit(&calls->tree);
    table_deinit(&calls->node_names);
    interner_deinit(&calls->texts);
    vec_deinit(&calls->self);
    vec_deinit(&calls->other_self);
    for (size_t state = 0; state < STATE_COUNT; state++)
        vec_deinit(&calls->self_in_state[state]);
}

bool call_tree_shares_roots(const struct profile *profile, const struct name_style *style)
{
    struct call_tree calls = {0};
    struct node_namer namer;
    node_namer_init(&namer, &calls.node_names, &calls.texts, profile, style);
    TABLE(u32) own = {0};
    bool shares = false;
    for (int in_baseline = false; in_baseline <= true; in_baseline++) {
        for (u32 i = 0; i < profile->contexts.count; i++) {
            u32 root = node_namer_thread(&namer, i);
            if (in_baseline != (profile->contexts.items[i].input >= profile->first_baseline_input))
                continue;
            if (in_baseline)
                shares |= table_find(&own, &root) != NO_ID;
            else
                table_intern(&own, &root);
        }
    }
    table_deinit(&own);
    node_namer_deinit(&namer);
    call_tree_deinit(&calls);
    return shares;
}

static int compare_node_names(const void *a_id, const void *b_id, void *context)
{
    const struct call_tree *calls = context;
    const struct node_name *a = &calls->node_names.items[*(const u32 *)a_id];
    const struct node_name *b = &calls->node_names.items[*(const u32 *)b_id];
    int order = strcmp(interned(&calls->texts, a->text), interned(&calls->texts, b->text));
    return order                ? order
           : a->kind != b->kind ? COMPARE(a->kind, b->kind)
                                : COMPARE(a->category, b->category);
}

u32 *call_tree_name_ranks(const struct call_tree *calls)
{
    return rank_ids(calls->node_names.count, compare_node_names, calls);
}
