#include "profile/analysis/call_tree.h"

#include "profile/analysis/merged_tree.h"
#include "profile/contexts.h"

struct builder {
    struct call_tree *calls;
    const struct profile *profile;
    const struct selection *selection, *other;
    const struct tree_node *stacks;
    struct node_namer namer;
    const enum thread_state *states; /* by context, or NULL */
    VEC(u32) path, previous_nodes;
};

/*
 * The paths that are merged into the call tree. A value is a location, or else the number of
 * locations plus a name.
 */
struct paths {
    const struct prefix_tree *tree; /* the profile's stacks, or else `own` */
    struct prefix_tree own;
    u32 *node_of_row; /* NULL if each row's node is its stack */
    u32 root;         /* the name under every path, or NO_ID */
};

static bool is_shown(const struct builder *self, const struct row_key *row)
{
    return selection_has(self->selection, row) || (self->other && selection_has(self->other, row));
}

static u32 value_of_name(const struct builder *self, u32 name)
{
    return profile_location_count(self->profile) + name;
}

/* Lists the rows that are shown, with those that have the same root name together. */
static size_t order_by_root(struct builder *self, u32 *order)
{
    const struct profile *profile = self->profile;
    u32 *starts = NEW_ARRAY(u32, profile->contexts.count + 2);
    vec_foreach (row, &profile->rows) {
        if (is_shown(self, &row->key))
            starts[node_namer_thread(&self->namer, row->key.context) + 2]++;
    }
    for (size_t i = 1; i < profile->contexts.count + 2; i++)
        starts[i] += starts[i - 1];
    size_t count = starts[profile->contexts.count + 1];
    for (u32 i = 0; i < profile->rows.count; i++) {
        const struct row_key *row = &profile->rows.items[i].key;
        if (is_shown(self, row))
            order[starts[node_namer_thread(&self->namer, row->context) + 1]++] = i;
    }
    free(starts);
    return count;
}

/* Threads share the profile's stacks, so each root name is given a copy of those that it has. */
static void copy_for_each_root(struct builder *self, struct paths *paths)
{
    const struct profile *profile = self->profile;
    u32 *order = mem_alloc(profile->rows.count, sizeof *order);
    size_t count = order_by_root(self, order);
    u32 *copies = NEW_ARRAY(u32, profile->stacks.nodes.count); /* by stack: its latest copy */
    u32 name = NO_ID, root = TREE_ROOT;
    vec_reserve(&paths->own.nodes, profile->stacks.nodes.count + profile->contexts.count);
    for (const u32 *id = order; id < order + count; id++) {
        const struct row_key *row = &profile->rows.items[*id].key;
        if (name != node_namer_thread(&self->namer, row->context)) {
            name = node_namer_thread(&self->namer, row->context);
            root = prefix_tree_append(&paths->own, TREE_ROOT, value_of_name(self, name));
        }
        u32 stack = row->stack;
        for (; stack != TREE_ROOT && copies[stack] <= root; stack = self->stacks[stack].parent)
            vec_push(&self->path, stack);
        u32 node = stack == TREE_ROOT ? root : copies[stack];
        while (self->path.count) {
            stack = self->path.items[--self->path.count];
            node = copies[stack] = prefix_tree_append(&paths->own, node, self->stacks[stack].value);
        }
        paths->node_of_row[*id] = node;
    }
    free(copies);
    free(order);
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

static void list_from_leaves(struct builder *self, struct paths *paths)
{
    for (size_t i = 0; i < self->profile->rows.count; i++) {
        const struct row_key *row = &self->profile->rows.items[i].key;
        if (!is_shown(self, row))
            continue;
        list_node_names(self, row);
        u32 node = TREE_ROOT;
        while (self->path.count)
            node = prefix_tree_child(&paths->own, node,
                                     value_of_name(self, self->path.items[--self->path.count]));
        paths->node_of_row[i] = node;
    }
}

/* Whether all the rows that are shown have the same root name, which is then put in `root`. */
static bool find_only_root(struct builder *self, u32 *root)
{
    u32 context = NO_ID;
    vec_foreach (row, &self->profile->rows) {
        if (row->key.context == context || !is_shown(self, &row->key))
            continue;
        u32 name = node_namer_thread(&self->namer, row->key.context);
        if (context != NO_ID && name != *root)
            return false;
        context = row->key.context;
        *root = name;
    }
    return true;
}

static void paths_init(struct paths *paths, struct builder *self)
{
    u32 root = NO_ID;
    if (!self->namer.style->reverse && find_only_root(self, &root)) {
        *paths = (struct paths){.tree = &self->profile->stacks, .root = root};
        return;
    }
    *paths = (struct paths){.tree = &paths->own,
                            .node_of_row = NEW_ARRAY(u32, self->profile->rows.count),
                            .root = NO_ID};
    prefix_tree_init(&paths->own);
    if (self->namer.style->reverse)
        list_from_leaves(self, paths);
    else
        copy_for_each_root(self, paths);
}

static u32 path_of_row(const struct paths *paths, const struct profile *profile, size_t row)
{
    return paths->node_of_row ? paths->node_of_row[row] : profile->rows.items[row].key.stack;
}

static int compare_names(const void *a_id, const void *b_id, void *context)
{
    const struct call_tree *calls = context;
    const struct node_name *a = &calls->node_names.items[*(const u32 *)a_id];
    const struct node_name *b = &calls->node_names.items[*(const u32 *)b_id];
    int order = strcmp(interned(&calls->texts, a->text), interned(&calls->texts, b->text));
    return order                ? order
           : a->kind != b->kind ? COMPARE(a->kind, b->kind)
                                : COMPARE(a->category, b->category);
}

/* Numbers the names in alphabetical order. No name can be looked up or added afterwards. */
static void sort_names(struct call_tree *calls, struct value_runs *runs)
{
    size_t count = calls->node_names.count;
    u32 *ranks = rank_ids(count, compare_names, calls);
    struct node_name *sorted = mem_alloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[ranks[i]] = calls->node_names.items[i];
    for (size_t i = 0; i < count; i++)
        calls->node_names.items[i] = sorted[i];
    value_runs_renumber(runs, ranks);
    free(sorted);
    free(ranks);
}

static void name_values(struct builder *self, struct value_runs *runs, const bool *is_used,
                        size_t value_count)
{
    size_t locations = profile_location_count(self->profile);
    for (u32 value = 0; value < value_count; value++) {
        if (!is_used[value])
            continue;
        value_runs_begin(runs, value);
        if (value >= locations) {
            value_runs_add(runs, value - locations);
            continue;
        }
        struct name_run run = node_namer_location(&self->namer, value);
        for (u32 i = 0; i < run.count; i++)
            value_runs_add(runs, self->namer.runs.items[run.first + i]);
    }
}

static void merge_paths(struct builder *self, struct merged_tree *merged, const struct paths *paths,
                        struct pool *pool)
{
    const struct profile *profile = self->profile;
    size_t value_count = value_of_name(self, self->calls->node_names.count);
    struct tree_subset subset;
    tree_subset_init(&subset, paths->tree, value_count);
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (is_shown(self, &profile->rows.items[i].key))
            tree_subset_choose(&subset, path_of_row(paths, profile, i));
    }
    tree_subset_finish(&subset);

    struct value_runs runs;
    value_runs_init(&runs, value_count);
    name_values(self, &runs, subset.values, value_count);
    if (paths->root != NO_ID) {
        value_runs_begin(&runs, NO_ID);
        value_runs_add(&runs, paths->root);
    }
    sort_names(self->calls, &runs);
    merged_tree_init(merged, &subset, &runs, pool);
    value_runs_deinit(&runs);
    tree_subset_deinit(&subset);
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
            vec_push(&self->previous_nodes, prefix_tree_append(tree, node, name));
        }
        node = self->previous_nodes.items[depth];
    }
    return node;
}

static void create_weights(const struct builder *self)
{
    struct call_tree *calls = self->calls;
    size_t count = calls->tree.nodes.count;
    calls->self = NEW_ARRAY(struct weight, count);
    calls->other_self = self->other ? NEW_ARRAY(struct weight, count) : NULL;
    for (size_t state = 0; self->states && state < STATE_COUNT; state++)
        calls->self_in_state[state] = NEW_ARRAY(struct weight, count);
}

static ALWAYS_INLINE void add_weight(const struct builder *self, u32 node,
                                     const struct row_key *row, struct weight weight)
{
    if (self->other && selection_has(self->other, row))
        weight_add(&self->calls->other_self[node], weight);
    if (!selection_has(self->selection, row))
        return;
    weight_add(&self->calls->self[node], weight);
    if (self->states && self->states[row->context] != STATE_COUNT)
        weight_add(&self->calls->self_in_state[self->states[row->context]][node], weight);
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

static void add_timeline(struct builder *self)
{
    const struct timed_sample *samples = self->profile->timeline.items;
    size_t count = self->profile->timeline.count;
    u32 *order = sorted_ids(count, compare_samples, &self->namer), *nodes = NEW_ARRAY(u32, count);
    prefix_tree_init(&self->calls->tree);
    for (const u32 *id = order; id < order + count; id++) {
        if (is_shown(self, &samples[*id].key))
            nodes[*id] = place_in_time(self, &samples[*id].key);
    }
    create_weights(self);
    for (size_t i = 0; i < count; i++)
        add_weight(self, nodes[i], &samples[i].key, samples[i].weight);
    free(nodes);
    free(order);
    self->calls->ends = tree_subtree_ends(&self->calls->tree);
}

static void find_ends(void *argument)
{
    struct call_tree *calls = argument;
    calls->ends = tree_subtree_ends(&calls->tree);
}

static void add_rows(struct builder *self, struct pool *pool)
{
    const struct profile *profile = self->profile;
    struct paths paths;
    struct merged_tree merged;
    paths_init(&paths, self);
    merge_paths(self, &merged, &paths, pool);
    prefix_tree_deinit(&paths.own);
    self->calls->tree = merged.tree;
    struct job_group ends = {0};
    pool_submit(pool, &ends, find_ends, self->calls);
    create_weights(self);
    for (size_t i = 0; i < profile->rows.count; i++)
        add_weight(self, merged.node_of[path_of_row(&paths, profile, i)],
                   &profile->rows.items[i].key, profile->rows.items[i].weight);
    free(merged.node_of);
    free(paths.node_of_row);
    pool_wait(pool, &ends);
}

void call_tree_init(struct call_tree *calls, const struct selection *selection,
                    const struct name_style *style, const enum thread_state *states,
                    struct pool *pool)
{
    const struct profile *profile = selection->profile;
    *calls = (struct call_tree){0};
    struct builder builder = {
        .calls = calls,
        .profile = profile,
        .selection = selection,
        .other = selection->divisor ? selection->divisor : selection->baseline,
        .stacks = profile->stacks.nodes.items,
        .states = states,
    };
    node_namer_init(&builder.namer, &calls->node_names, &calls->texts, profile, style);
    if (style->in_time)
        add_timeline(&builder);
    else
        add_rows(&builder, pool);

    node_namer_deinit(&builder.namer);
    vec_deinit(&builder.path);
    vec_deinit(&builder.previous_nodes);
}

void call_tree_deinit(struct call_tree *calls)
{
    prefix_tree_deinit(&calls->tree);
    free(calls->ends);
    table_deinit(&calls->node_names);
    interner_deinit(&calls->texts);
    free(calls->self);
    free(calls->other_self);
    for (size_t state = 0; state < STATE_COUNT; state++)
        free(calls->self_in_state[state]);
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
