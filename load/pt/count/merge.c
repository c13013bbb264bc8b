#include "load/pt/count/merge.h"

/* From this size on, the profile's lists are too large for the heap. */
#define HUGE_ENTRY_COUNT 1500000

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

/* With `is_thinned`, one of a block's instructions stands for them all. */
static void add_timed_sample(struct merger *self, const struct trace_timed_sample *sample,
                             bool is_thinned)
{
    struct profile *profile = self->profile;
    struct merged_node callers = merge_node(self, sample->stack.callers);
    struct leaf leaves[LEAF_LIMIT];
    size_t count = leaves_divide(&self->leaves, sample->stack.code_id, &sample->counts, leaves);
    if (is_thinned)
        leaves_draw_one(leaves, count, hash_bytes(&(u64){sample->position}, sizeof(u64)));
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

/*
 * The counter's samples are closest together at the start of a trace, since it could not know how
 * long that would be. This joins each context's samples until they have 1/limit of all
 * instructions.
 */
static void add_thinned_samples(struct merger *self, size_t limit)
{
    u64 spacing = self->counter->kept.of[TRACE_INSTRUCTIONS] / limit;
    struct trace_timed_sample *pending =
        NEW_ARRAY(struct trace_timed_sample, self->profile->contexts.count);
    vec_foreach (sample, &self->counter->tree.timed_samples) {
        struct trace_timed_sample *own =
            &pending[merge_node(self, sample->stack.callers).context_plus_one - 1];
        struct trace_counts earlier = own->counts;
        *own = *sample;
        trace_counts_add(&own->counts, &earlier);
        if (own->counts.of[TRACE_INSTRUCTIONS] > spacing) {
            add_timed_sample(self, own, true);
            own->counts = (struct trace_counts){0};
        }
    }
    /* The ids of contexts can differ from run to run, so they must not decide the order. */
    sort_items(pending, self->profile->contexts.count, sizeof *pending, compare_timed_samples,
               NULL);
    for (size_t i = 0; i < self->profile->contexts.count; i++) {
        if (pending[i].counts.of[TRACE_INSTRUCTIONS] || pending[i].counts.of[TRACE_CALLS])
            add_timed_sample(self, &pending[i], true);
    }
    free(pending);
}

static void add_timeline(struct merger *self, struct trace_counter *counter)
{
    if (counter->plan.timeline.traced_calls)
        call_log_finish(&counter->calls, &counter->tree);
    self->merged = NEW_ARRAY(struct merged_node, counter->tree.nodes.count);
    vec_sort(&counter->tree.timed_samples, compare_timed_samples, NULL);
    if (!self->to->keeps_counts)
        trace_timeline_join_continuations(&counter->tree);
    size_t limit = counter->aggregator->options->thinned_timeline_limit;
    if (counter->plan.timeline.traced_calls) {
        vec_foreach (call, &counter->tree.timed_samples)
            add_timed_call(self, call);
    } else if (counter->timeline.is_thinned && limit && counter->tree.timed_samples.count > limit) {
        add_thinned_samples(self, limit);
    } else {
        vec_foreach (sample, &counter->tree.timed_samples)
            add_timed_sample(self, sample, false);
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
    if (to->has_timeline)
        add_timeline(&self, counter);
    if (!to->keeps_counts)
        vec_deinit(&counter->tree.timed_samples);
    bool is_huge = !to->keeps_counts && counter->tree.entry_count > HUGE_ENTRY_COUNT;
    if (is_huge)
        mem_release_all_free();
    struct trace_tree flat = {.events = counter->tree.events};
    if (to->drops_callers)
        trace_tree_flatten(&flat, &counter->tree);
    add_trace_rows(profile, to->drops_callers ? &flat : &counter->tree, &self.leaves, to,
                   counter->aggregator->options->pool);
    trace_tree_deinit(&flat);
    for (enum trace_event event = 0; event < TRACE_EVENTS; event++) {
        if (to->events[event] != NO_ID)
            weight_add(&profile->events.items[to->events[event]].kept,
                       trace_weight(profile, to->events[event], counter->kept.of[event]));
    }
    if (to->has_edges) {
        add_edges(counter, profile, to, TRACE_INSTRUCTIONS);
        add_edges(counter, profile, to, TRACE_BRANCHES);
    }
    leaves_deinit(&self.leaves);
    if (!to->keeps_counts)
        trace_tree_deinit(&counter->tree);
    if (is_huge)
        mem_release_all_free();
}
