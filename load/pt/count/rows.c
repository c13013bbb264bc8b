#include "load/pt/count/rows.h"

#define RELEASE_COUNT 4
#define MIN_RELEASED_ENTRIES 800000

/* A node of the trace's tree. */
struct caller {
    u32 node, context;
};

/* A stack of the profile, whose callers are the last `count` in `callers`, in order of context. */
struct visit {
    u32 stack, count;
};

/* A child of the stack that is being visited. */
struct child {
    u32 location, stack;
    u32 caller_count;
    bool has_counts;            /* it is in `counted` */
    struct trace_counts counts; /* in the current context */
};

struct found_caller {
    struct caller caller;
    u32 child;
};

struct row_builder {
    struct profile *profile;
    struct trace_tree *tree;
    const struct leaves *leaves;
    const struct trace_translation *to;
    size_t old_stack_count, freed_entries;
    VEC(struct visit) visits;
    VEC(struct caller) callers;

    /* These describe the current visit. */
    u32 stack;
    u32 *child_of; /* by location: an index in `children` plus one, or 0 */
    VEC(struct child) children;
    VEC(u32) counted;
    VEC(struct found_caller) found;
};

static u32 child_at(struct row_builder *self, u32 location)
{
    if (!self->child_of[location]) {
        struct prefix_tree *stacks = &self->profile->stacks;
        u32 stack = self->stack < self->old_stack_count
                        ? prefix_tree_find(stacks, self->stack, location)
                        : NO_ID;
        stack = stack == NO_ID ? prefix_tree_append(stacks, self->stack, location) : stack;
        vec_push(&self->children, {.location = location, .stack = stack});
        self->child_of[location] = self->children.count;
    }
    return self->child_of[location] - 1;
}

static void count_entry(struct row_builder *self, const struct trace_entry *entry)
{
    struct leaf leaves[LEAF_LIMIT];
    struct trace_counts counts = trace_tree_counts(self->tree, entry);
    size_t count = leaves_divide(self->leaves, entry->code_id_plus_one - 1, &counts, leaves);
    for (const struct leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        u32 index = child_at(self, leaf->location);
        struct child *child = &self->children.items[index];
        if (!child->has_counts)
            vec_push(&self->counted, index);
        child->has_counts = true;
        trace_counts_add(&child->counts, &leaf->counts);
    }
}

static void add_rows(struct row_builder *self, u32 context)
{
    const struct trace_event_list *events = &self->tree->events;
    vec_foreach (index, &self->counted) {
        struct child *child = &self->children.items[*index];
        for (const u8 *event = events->items; event < events->items + events->count; event++) {
            struct row_key key = {child->stack, context, self->to->events[*event]};
            if (child->counts.of[*event] && self->to->wanted[*event])
                profile_append_row(
                    self->profile, key,
                    trace_weight(self->profile, key.event, child->counts.of[*event]));
        }
        child->counts = (struct trace_counts){0};
        child->has_counts = false;
    }
    self->counted.count = 0;
}

/* The rows grow as the tree shrinks, so its memory is given back from time to time. */
static void free_entries(struct row_builder *self, struct trace_node *node)
{
    self->freed_entries += node->count;
    trace_node_clear(node);
    if (self->freed_entries > MAX(self->tree->entry_count / RELEASE_COUNT, MIN_RELEASED_ENTRIES)) {
        self->freed_entries = 0;
        mem_release_holes();
    }
}

static void count_children(struct row_builder *self, struct caller caller, bool leaves_only)
{
    struct trace_node *node = &self->tree->nodes.items[caller.node];
    for (u32 slot = 0; slot < node->capacity; slot++) {
        const struct trace_entry *entry = trace_tree_slot(self->tree, node, slot);
        if (entry->code_id_plus_one)
            count_entry(self, entry);
        if (!entry->callees)
            continue;
        struct caller callees = {entry->callees, caller.context};
        __builtin_prefetch(&self->tree->nodes.items[callees.node]);
        if (leaves_only) { /* what it called is counted under this same stack */
            vec_push(&self->callers, callees);
            vec_last(&self->visits)->count++;
            continue;
        }
        u32 child =
            child_at(self, leaves_first_location(self->leaves, entry->code_id_plus_one - 1));
        self->children.items[child].caller_count++;
        vec_push(&self->found, {callees, child});
    }
    free_entries(self, node);
}

/* Sorts the callers that were found by child, keeping their order, and plans a visit for each. */
static void plan_visits(struct row_builder *self)
{
    vec_reserve(&self->callers, self->found.count);
    vec_foreach (child, &self->children) {
        if (child->caller_count)
            vec_push(&self->visits, {child->stack, child->caller_count});
        self->callers.count += child->caller_count;
        child->caller_count = self->callers.count; /* from here on, where its next one goes */
        self->child_of[child->location] = 0;
    }
    vec_foreach (found, &self->found) {
        self->callers.items[--self->children.items[found->child].caller_count] = found->caller;
        __builtin_prefetch(self->tree->nodes.items[found->caller.node].entries);
    }
    self->children.count = self->found.count = 0;
}

static void visit_last(struct row_builder *self, bool leaves_only)
{
    self->stack = vec_last(&self->visits)->stack;
    while (vec_last(&self->visits)->count) {
        vec_last(&self->visits)->count--;
        struct caller caller = self->callers.items[--self->callers.count];
        count_children(self, caller, leaves_only);
        if (!vec_last(&self->visits)->count || vec_last(&self->callers)->context != caller.context)
            add_rows(self, caller.context);
    }
    self->visits.count--;
    plan_visits(self);
}

static int compare_contexts(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct caller *)a)->context, ((const struct caller *)b)->context);
}

static void plan_root(struct row_builder *self)
{
    vec_foreach (root, &self->tree->roots)
        vec_push(&self->callers, {root->node, self->to->sample_keys[root->key.sample_key].context});
    vec_sort(&self->callers, compare_contexts, NULL);
    vec_push(&self->visits, {TREE_ROOT, self->callers.count});
}

void add_trace_rows(struct profile *profile, struct trace_tree *tree, const struct leaves *leaves,
                    const struct trace_translation *to, bool leaves_only)
{
    struct row_builder self = {
        .profile = profile,
        .tree = tree,
        .leaves = leaves,
        .to = to,
        .old_stack_count = profile->stacks.nodes.count,
        .child_of = NEW_ARRAY(u32, profile_location_count(profile)),
    };
    prefix_tree_index_appended(&profile->stacks);
    /* A large list that grows repeatedly leaves as much freed memory behind as it uses. */
    vec_reserve(&profile->rows, 2 * tree->entry_count);
    vec_reserve(&profile->stacks.nodes, 2 * tree->entry_count);

    for (plan_root(&self); self.visits.count;)
        visit_last(&self, leaves_only);

    vec_deinit(&self.visits);
    vec_deinit(&self.callers);
    vec_deinit(&self.children);
    vec_deinit(&self.counted);
    vec_deinit(&self.found);
    free(self.child_of);
}
