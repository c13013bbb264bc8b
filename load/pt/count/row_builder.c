#include "load/pt/count/row_builder.h"

/* A node of the trace's tree. */
struct visited_node {
    u32 node, context;
};

/*
 * A stack of the profile, and how many nodes of the tree belong to it. Those of the last visit are
 * at the end of the builder's `nodes`, with each context's together.
 */
struct planned_visit {
    u32 stack, count;
};

/* A child of the stack that is being visited. */
struct visited_child {
    u32 location, stack;
    u32 node_count;
    bool has_counts;            /* it is in `counted` */
    struct trace_counts counts; /* in the current context */
};

/* A node that belongs to one of those children. */
struct found_node {
    struct visited_node node;
    u32 child;
};

void row_builder_deinit(struct row_builder *self)
{
    vec_deinit(&self->stacks);
    vec_deinit(&self->rows);
    vec_deinit(&self->compact_rows);
    vec_deinit(&self->visits);
    vec_deinit(&self->nodes);
    vec_deinit(&self->children);
    vec_deinit(&self->counted);
    vec_deinit(&self->found);
    free(self->child_of);
}

static u32 child_at(struct row_builder *self, u32 location)
{
    if (self->child_of[location])
        return self->child_of[location] - 1;
    const struct prefix_tree *known = &self->source->profile->stacks;
    u32 stack = self->stack < self->source->old_stack_count
                    ? prefix_tree_find(known, self->stack, location)
                    : NO_ID;
    if (stack == NO_ID) {
        stack = known->nodes.count + self->stacks.count;
        vec_push(&self->stacks, {self->stack, location});
    }
    vec_push(&self->children, {.location = location, .stack = stack});
    self->child_of[location] = self->children.count;
    return self->children.count - 1;
}

static void count_entry(struct row_builder *self, u32 node, const struct trace_entry *entry)
{
    struct leaf leaves[LEAF_LIMIT];
    struct trace_counts counts = trace_tree_counts(self->source->tree, node, entry);
    size_t count =
        leaves_divide(self->source->leaves, entry->code_id_plus_one - 1, &counts, leaves);
    for (const struct leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        u32 index = child_at(self, leaf->location);
        struct visited_child *child = &self->children.items[index];
        if (!child->has_counts)
            vec_push(&self->counted, index);
        child->has_counts = true;
        trace_counts_add(&child->counts, &leaf->counts);
    }
}

static void find_callees(struct row_builder *self, const struct trace_entry *entry, u32 context)
{
    const struct row_source *source = self->source;
    struct visited_node callees = {entry->callees, context};
    __builtin_prefetch(&source->tree->nodes.items[callees.node]);
    u32 child = child_at(self, leaves_first_location(source->leaves, entry->code_id_plus_one - 1));
    self->children.items[child].node_count++;
    vec_push(&self->found, {callees, child});
}

static void visit_node(struct row_builder *self, struct visited_node visited)
{
    const struct trace_tree *tree = self->source->tree;
    const struct trace_node *node = &tree->nodes.items[visited.node];
    for (u32 slot = 0; slot < node->capacity; slot++) {
        const struct trace_entry *entry = trace_tree_slot(tree, node, slot);
        if (entry->code_id_plus_one)
            count_entry(self, visited.node, entry);
        if (entry->callees)
            find_callees(self, entry, visited.context);
    }
}

static void add_rows(struct row_builder *self, u32 context)
{
    const struct row_source *source = self->source;
    const struct trace_event_list *events = &source->tree->events;
    u64 compact_limit = source->to->has_compact_rows ? COMPACT_PERIOD_LIMIT : 0;
    vec_reserve(&self->rows, self->counted.count * events->count);
    vec_reserve(&self->compact_rows, self->counted.count);
    vec_foreach (index, &self->counted) {
        struct visited_child *child = &self->children.items[*index];
        struct compact_row *compact = &self->compact_rows.items[self->compact_rows.count];
        *compact = (struct compact_row){.stack = child->stack, .context = context};
        bool has_compact = false;
        for (size_t i = 0, column = 0; i < events->count; i++) {
            enum trace_event event = events->items[i];
            u64 value = child->counts.of[event];
            if (!source->to->wanted[event])
                continue;
            if (value > compact_limit) {
                struct row *row = &self->rows.items[self->rows.count++];
                row->key = (struct row_key){child->stack, context, source->to->events[event]};
                row->weight = trace_weight(source->profile, row->key.event, value);
                value = 0;
            }
            compact->periods[column++] = value;
            has_compact |= value != 0;
        }
        self->compact_rows.count += has_compact;
        child->counts = (struct trace_counts){0};
        child->has_counts = false;
    }
    self->counted.count = 0;
}

/* Sorts the nodes that were found by child, keeping each context's together, and plans visits. */
static void plan_visits(struct row_builder *self)
{
    vec_reserve(&self->nodes, self->found.count);
    vec_foreach (child, &self->children) {
        if (child->node_count)
            vec_push(&self->visits, {child->stack, child->node_count});
        self->nodes.count += child->node_count;
        child->node_count = self->nodes.count; /* from here on, the end of its free room */
        self->child_of[child->location] = 0;
    }
    vec_foreach (found, &self->found) {
        self->nodes.items[--self->children.items[found->child].node_count] = found->node;
        __builtin_prefetch(self->source->tree->nodes.items[found->node.node].entries);
    }
    self->children.count = self->found.count = 0;
}

static void visit_last(struct row_builder *self)
{
    self->stack = vec_last(&self->visits)->stack;
    while (vec_last(&self->visits)->count) {
        vec_last(&self->visits)->count--;
        struct visited_node node = self->nodes.items[--self->nodes.count];
        visit_node(self, node);
        if (!vec_last(&self->visits)->count || vec_last(&self->nodes)->context != node.context)
            add_rows(self, node.context);
    }
    self->visits.count--;
    plan_visits(self);
}

void row_builder_run(struct row_builder *self, size_t limit)
{
    if (self->visits.count && !self->child_of)
        self->child_of = NEW_ARRAY(u32, profile_location_count(self->source->profile));
    while (self->visits.count &&
           self->stacks.count + self->rows.count + self->compact_rows.count < limit)
        visit_last(self);
}

static int compare_contexts(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct visited_node *)a)->context,
                   ((const struct visited_node *)b)->context);
}

void row_builder_plan_root(struct row_builder *self)
{
    const struct row_key *sample_keys = self->source->to->sample_keys;
    vec_foreach (root, &self->source->tree->roots)
        vec_push(&self->nodes, {root->node, sample_keys[root->key.sample_key].context});
    vec_sort(&self->nodes, compare_contexts, NULL);
    vec_push(&self->visits, {TREE_ROOT, self->nodes.count});
}

void row_builder_take_half(struct row_builder *idle, struct row_builder *busy)
{
    size_t kept = busy->visits.count - busy->visits.count / 2, taken_nodes = 0;
    for (size_t i = kept; i < busy->visits.count; i++) {
        vec_push(&idle->visits, busy->visits.items[i]);
        taken_nodes += busy->visits.items[i].count;
    }
    for (size_t i = busy->nodes.count - taken_nodes; i < busy->nodes.count; i++)
        vec_push(&idle->nodes, busy->nodes.items[i]);
    busy->visits.count = kept;
    busy->nodes.count -= taken_nodes;
}

static inline u32 renumbered(u32 stack, struct row_places places)
{
    return stack < places.first_new ? stack : stack - places.first_new + places.first_stack;
}

void row_builder_move(struct row_builder *self, struct profile *profile, struct row_places places)
{
    struct tree_node *stack = profile->stacks.nodes.items + places.first_stack;
    vec_foreach (own, &self->stacks)
        *stack++ = (struct tree_node){renumbered(own->parent, places), own->value};
    struct row *row = profile->rows.items + places.first_row;
    vec_foreach (own, &self->rows) {
        *row = *own;
        row++->key.stack = renumbered(own->key.stack, places);
    }
    size_t position = places.first_compact_row;
    vec_foreach (own, &self->compact_rows) {
        struct compact_row *compact = &profile->compact.list.items[position++];
        *compact = *own;
        compact->stack = renumbered(own->stack, places);
    }
    vec_foreach (visit, &self->visits)
        visit->stack = renumbered(visit->stack, places);
    self->stacks.count = self->rows.count = self->compact_rows.count = 0;
}
