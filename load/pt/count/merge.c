#include "load/pt/count/merge.h"

/* The stack and the context in the profile that a node's entries belong under. */
struct merged_node {
    u32 stack, context_plus_one;
};

struct merger {
    const struct trace_counter *counter;
    struct profile *profile;
    const struct trace_translation *to;
    struct leaves leaves;
    struct merged_node *merged; /* by node; only those that the timeline needs are filled in */
    VEC(u32) path;
};

static struct merged_node merge_node(struct merger *self, u32 id)
{
    const struct trace_tree *tree = &self->counter->tree;
    for (u32 node = id; node != NO_ID && !self->merged[node].context_plus_one;
         node = tree->nodes.items[node].stack.callers)
        vec_push(&self->path, node);
    while (self->path.count) {
        u32 node = self->path.items[--self->path.count];
        struct trace_stack stack = tree->nodes.items[node].stack;
        struct merged_node *merged = &self->merged[node];
        if (stack.callers == NO_ID) {
            u32 sample_key = tree->roots.items[stack.code_id].key.sample_key;
            *merged =
                (struct merged_node){TREE_ROOT, self->to->sample_keys[sample_key].context + 1};
            continue;
        }
        *merged = self->merged[stack.callers];
        if (!self->counter->plan.frames.leaves_only)
            merged->stack = prefix_tree_child(&self->profile->stacks, merged->stack,
                                              leaves_first_location(&self->leaves, stack.code_id));
    }
    return self->merged[id];
}

static struct row_key key_at(struct merger *self, struct merged_node callers, u32 location,
                             enum trace_event event)
{
    return (struct row_key){prefix_tree_child(&self->profile->stacks, callers.stack, location),
                            callers.context_plus_one - 1, self->to->events[event]};
}

static void add_timed_call(struct merger *self, const struct trace_timed_sample *call)
{
    struct row_key key = key_at(self, merge_node(self, call->stack.callers),
                                self->leaves.codes[call->stack.code_id].entry, TRACE_CALLS);
    vec_push(&self->profile->timeline, {.time = call->time,
                                        .position = call->position,
                                        .key = key,
                                        .weight.period = call->counts.of[TRACE_TIME]});
}

static void add_timed_sample(struct merger *self, const struct trace_timed_sample *sample)
{
    struct profile *profile = self->profile;
    struct merged_node callers = merge_node(self, sample->stack.callers);
    struct leaf leaves[LEAF_LIMIT];
    size_t count = leaves_divide(&self->leaves, sample->stack.code_id, &sample->counts, leaves);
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
    self->merged = NEW_ARRAY(struct merged_node, counter->tree.nodes.count);
    vec_sort(&counter->tree.timed_samples, compare_timed_samples, NULL);
    vec_foreach (sample, &counter->tree.timed_samples) {
        if (counter->plan.timeline.traced_calls)
            add_timed_call(self, sample);
        else
            add_timed_sample(self, sample);
    }
    free(self->merged);
    vec_deinit(&self->path);
}

static void add_edges(struct trace_counter *counter, struct profile *profile,
                      const struct trace_translation *to, enum trace_event event)
{
    for (size_t i = 0; i < counter->aggregator->sample_keys.keys.entries.count; i++)
        to->sample_keys[i].event = to->events[event];
    branch_aggregator_merge(&counter->aggregator->branches, profile, to->locations, to->sample_keys,
                            false);
}

void trace_counter_merge(struct trace_counter *counter, struct profile *profile,
                         const struct trace_translation *to)
{
    struct merger self = {.counter = counter, .profile = profile, .to = to};
    leaves_init(&self.leaves, &counter->code_ids, to->locations, counter->tree.events);
    if (counter->plan.timeline.order)
        add_timeline(&self, counter);
    vec_deinit(&counter->tree.timed_samples);
    const struct load_options *options = counter->aggregator->options;
    add_trace_rows(profile,
                   (struct row_source){.tree = &counter->tree,
                                       .leaves = &self.leaves,
                                       .to = to,
                                       .leaves_only = counter->plan.frames.leaves_only,
                                       .makes_compact_rows = options->allows_compact_rows},
                   options->pool);
    for (enum trace_event event = 0; event < TRACE_EVENTS; event++) {
        if (to->events[event] != NO_ID)
            weight_add(&profile->events.items[to->events[event]].kept,
                       trace_weight(profile, to->events[event], counter->kept.of[event]));
    }
    add_edges(counter, profile, to, TRACE_INSTRUCTIONS);
    add_edges(counter, profile, to, TRACE_BRANCHES);
    leaves_deinit(&self.leaves);
    trace_tree_deinit(&counter->tree);
}
