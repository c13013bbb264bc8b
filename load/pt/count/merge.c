#include "load/pt/count/merge.h"

/* The stack and the context in the profile that a node's children belong under. */
struct merged_node {
    u32 node;
    u32 stack, context;
};

struct merger {
    const struct trace_counter *counter;
    struct profile *profile;
    const struct trace_translation *to;
    struct leaves leaves;
    TABLE(struct merged_node) merged; /* only the nodes that the timeline needs */
    VEC(u32) path;
};

/* Returns where the parent of a node is in the profile. */
static struct merged_node callers_of(struct merger *self, u32 leaf)
{
    const struct trace_tree *tree = &self->counter->tree;
    const struct tree_node *nodes = tree->stacks.nodes.items;
    u32 node = nodes[leaf].parent, known;
    for (; (known = table_find(&self->merged, &node)) == NO_ID && nodes[node].parent != TREE_ROOT;
         node = nodes[node].parent)
        vec_push(&self->path, node);

    struct merged_node callers = {.stack = TREE_ROOT};
    if (known == NO_ID)
        callers.context = self->to->sample_keys[trace_tree_sample_key(tree, node)].context;
    else
        callers = self->merged.items[known];
    while (self->path.count) {
        callers.node = self->path.items[--self->path.count];
        u32 location = leaves_first_location(&self->leaves, nodes[callers.node].value);
        if (!self->counter->plan.frames.leaves_only)
            callers.stack = prefix_tree_child(&self->profile->stacks, callers.stack, location);
        *table_entry(&self->merged, &callers.node) = callers;
    }
    return callers;
}

static struct row_key key_at(struct merger *self, struct merged_node callers, u32 location,
                             enum trace_event event)
{
    return (struct row_key){prefix_tree_child(&self->profile->stacks, callers.stack, location),
                            callers.context, self->to->events[event]};
}

static void add_timed_call(struct merger *self, const struct trace_timed_sample *call)
{
    u32 code_id = self->counter->tree.stacks.nodes.items[call->node].value;
    struct row_key key =
        key_at(self, callers_of(self, call->node), self->leaves.codes[code_id].entry, TRACE_CALLS);
    vec_push(&self->profile->timeline, {.time = call->time,
                                        .position = call->position,
                                        .key = key,
                                        .weight.period = call->counts.of[TRACE_TIME]});
}

static void add_timed_sample(struct merger *self, const struct trace_timed_sample *sample)
{
    struct profile *profile = self->profile;
    struct merged_node callers = callers_of(self, sample->node);
    struct leaf leaves[LEAF_LIMIT];
    u32 code_id = self->counter->tree.stacks.nodes.items[sample->node].value;
    size_t count = leaves_divide(&self->leaves, code_id, &sample->counts, leaves);
    for (const struct leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        for (enum trace_event event = 0; event < TRACE_EVENTS; event++) {
            if (!leaf->counts.of[event] || !self->to->wanted[event])
                continue;
            struct row_key key = key_at(self, callers, leaf->location, event);
            vec_push(&profile->timeline,
                     {.time = sample->time,
                      .position = profile->timeline.count,
                      .key = key,
                      .weight = trace_weight(profile, key.event, leaf->counts.of[event])});
        }
    }
}

static int compare_timed_samples(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct trace_timed_sample *)a)->position,
                   ((const struct trace_timed_sample *)b)->position);
}

static void add_timeline(struct merger *self, struct trace_counter *counter)
{
    if (counter->plan.timeline.traced_calls)
        call_log_finish(&counter->calls, &counter->tree);
    vec_sort(&counter->tree.timed_samples, compare_timed_samples, NULL);
    vec_foreach (sample, &counter->tree.timed_samples) {
        if (counter->plan.timeline.traced_calls)
            add_timed_call(self, sample);
        else
            add_timed_sample(self, sample);
    }
    table_deinit(&self->merged);
    vec_deinit(&self->path);
}

static void add_edges(struct trace_counter *counter, struct profile *profile,
                      const struct trace_translation *to, enum trace_event event)
{
    for (size_t i = 0; i < counter->aggregator->sample_keys.keys.entries.count; i++)
        to->sample_keys[i].event = to->events[event];
    branch_aggregator_merge(&counter->aggregator->branches, profile, to->locations,
                            to->sample_keys);
}

void trace_counter_merge(struct trace_counter *counter, struct profile *profile,
                         const struct trace_translation *to)
{
    struct merger self = {.counter = counter, .profile = profile, .to = to};
    leaves_init(&self.leaves, &counter->code_ids, to->locations, counter->tree.events);
    if (counter->plan.timeline.order)
        add_timeline(&self, counter);
    vec_deinit(&counter->tree.timed_samples);
    add_trace_rows(profile, &counter->tree, &self.leaves, to, counter->plan.frames.leaves_only);
    for (enum trace_event event = 0; event < TRACE_EVENTS; event++) {
        if (to->events[event] != NO_ID && !to->wanted[event])
            weight_add(&profile->events.items[to->events[event]].kept,
                       trace_weight(profile, to->events[event], counter->kept.of[event]));
    }
    add_edges(counter, profile, to, TRACE_INSTRUCTIONS);
    add_edges(counter, profile, to, TRACE_BRANCHES);
    leaves_deinit(&self.leaves);
    trace_tree_deinit(&counter->tree);
}
