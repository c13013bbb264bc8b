#include "load/pt/merge.h"

#define LOOK_AHEAD 8 /* nodes */

/*
 * A node's stack and context in the profile. For a block, the stack is that of its callers, and its
 * instructions become leaves beneath that.
 */
struct merged_node {
    u32 stack, context;
};

struct merger {
    const struct trace_counter *counter;
    struct profile *profile;
    const struct trace_translation *to;
    struct merged_node *merged;
    const struct trace_timed_sample *sample; /* the sample being added, or NULL for rows */
    struct row pending[ROW_GROUP_SIZE];
    size_t pending_count;
};

static void flush_rows(struct merger *self)
{
    profile_add_rows(self->profile, self->pending, self->pending_count);
    self->pending_count = 0;
}

static void add_weight(struct merger *self, struct merged_node leaf, enum trace_event event,
                       u64 value)
{
    if (!value || (self->sample && !self->to->wanted[event]))
        return;
    struct profile *profile = self->profile;
    struct row_key key = {leaf.stack, leaf.context, self->to->events[event]};
    struct weight weight = {profile->events.items[key.event].counts_samples ? value : 0, value};
    if (self->sample)
        vec_push(&profile->timeline, {.time = self->sample->time,
                                      .position = profile->timeline.count,
                                      .key = key,
                                      .weight = weight});
    else if (self->to->wanted[event])
        self->pending[self->pending_count++] = (struct row){key, weight};
    else
        weight_add(&profile->events.items[key.event].kept, weight);
    if (self->pending_count == ROW_GROUP_SIZE)
        flush_rows(self);
}

static struct merged_node child_of(struct merger *self, struct merged_node parent, u32 raw_frame)
{
    return (struct merged_node){
        prefix_tree_child(&self->profile->stacks, parent.stack, self->to->locations[raw_frame]),
        parent.context};
}

/* Returns the part of `value` that falls to the first `count` of `total` instructions. */
static u64 share(u64 value, size_t count, size_t total)
{
    return value / total * count + value % total * count / total;
}

/*
 * Adjacent instructions usually have the same location, and are then added together. Only a block's
 * last instruction can be a branch.
 */
static void add_block(struct merger *self, struct merged_node callers, u32 id,
                      const struct trace_counts *counts)
{
    const u32 *locations = self->to->locations;
    size_t count;
    const u32 *raw_frames = code_id_raw_frames(&self->counter->code_ids, id, &count);
    for (size_t first = 0, end = 1; first < count && counts->of[TRACE_INSTRUCTIONS];
         first = end++) {
        while (end < count && locations[raw_frames[end]] == locations[raw_frames[first]])
            end++;
        struct merged_node leaf = child_of(self, callers, raw_frames[first]);
        for (enum trace_event event = 0; event < TRACE_CALLS; event++) {
            u64 all = counts->of[event];
            add_weight(self, leaf, event,
                       event != TRACE_BRANCHES ? share(all, end, count) - share(all, first, count)
                       : end == count          ? all
                                               : 0);
        }
    }
}

static struct merged_node callers_of(const struct merger *self, const struct trace_node *node)
{
    struct merged_node callers = self->merged[node->key.parent];
    if (self->counter->plan.frames.leaves_only)
        callers.stack = TREE_ROOT;
    return callers;
}

/*
 * A call is counted for the real function, even if its first instruction belongs to an inlined one.
 * In a thinned timeline, a sample can have calls although its own code was never called, and so has
 * no entry frame.
 */
static struct merged_node callee_of(struct merger *self, u32 id)
{
    const struct trace_node *node = &self->counter->tree.nodes.items[id];
    const struct code_entry *code = &self->counter->code_ids.list.items[node->key.code_id];
    u32 entry = code->entry_raw_frame ? code->entry_raw_frame - 1 : code->key.raw_frame;
    bool has_same_location = !code->instructions &&
                             self->to->locations[entry] == self->to->locations[code->key.raw_frame];
    return has_same_location ? self->merged[id] : child_of(self, callers_of(self, node), entry);
}

static void add_timed_call(struct merger *self, const struct trace_timed_sample *call)
{
    struct merged_node callee = callee_of(self, call->node);
    vec_push(&self->profile->timeline,
             {.time = call->time,
              .position = call->position,
              .key = {callee.stack, callee.context, self->to->events[TRACE_CALLS]},
              .weight.period = call->counts.of[TRACE_TIME]});
}

static void add_counts(struct merger *self, u32 node, const struct trace_counts *counts)
{
    u32 code_id = self->counter->tree.nodes.items[node].key.code_id;
    if (self->counter->code_ids.list.items[code_id].instructions) {
        add_block(self, self->merged[node], code_id, counts);
    } else {
        for (enum trace_event event = 0; event < TRACE_CALLS; event++)
            add_weight(self, self->merged[node], event, counts->of[event]);
    }
    if (counts->of[TRACE_CALLS])
        add_weight(self, callee_of(self, node), TRACE_CALLS, counts->of[TRACE_CALLS]);
}

/* Prefetches what merging a node will need, if its parent is among the first `merged` nodes. */
static void prefetch_node(const struct merger *self, const struct trace_node *node, u32 merged)
{
    if (node->key.parent < merged) {
        u32 raw_frame = self->counter->code_ids.list.items[node->key.code_id].key.raw_frame;
        prefix_tree_prefetch(&self->profile->stacks, callers_of(self, node).stack,
                             self->to->locations[raw_frame]);
    }
}

static void add_nodes(struct merger *self)
{
    const struct trace_tree *tree = &self->counter->tree;
    for (u32 i = 0; i < tree->nodes.count; i++) {
        const struct trace_node *node = &tree->nodes.items[i];
        if (i + LOOK_AHEAD < tree->nodes.count)
            prefetch_node(self, node + LOOK_AHEAD, i);
        if (node->key.parent == NO_ID) {
            u32 sample_key = tree->roots.items[node->key.code_id].sample_key;
            self->merged[i] =
                (struct merged_node){TREE_ROOT, self->to->sample_keys[sample_key].context};
            continue;
        }
        const struct code_entry *code = &self->counter->code_ids.list.items[node->key.code_id];
        struct merged_node callers = callers_of(self, node);
        self->merged[i] =
            code->instructions ? callers : child_of(self, callers, code->key.raw_frame);
        add_counts(self, i, &node->counts);
    }
    flush_rows(self);
}

/* A large table that grows repeatedly leaves as much freed memory behind as it uses. */
static void reserve_rows(const struct merger *self)
{
    size_t rows = 0;
    for (enum trace_event event = 0; event < TRACE_EVENTS; event++)
        rows += self->to->wanted[event] ? self->counter->tree.nodes.count : 0;
    table_reserve(&self->profile->rows, rows);
}

static void add_edges(struct trace_counter *counter, struct profile *profile,
                      const struct trace_translation *to, enum trace_event event)
{
    for (size_t i = 0; i < counter->aggregator->sample_keys.keys.entries.count; i++)
        to->sample_keys[i].event = to->events[event];
    branch_aggregator_merge(&counter->aggregator->branches, profile, to->locations,
                            to->sample_keys);
}

static int compare_timed_samples(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct trace_timed_sample *)a)->position,
                   ((const struct trace_timed_sample *)b)->position);
}

void trace_counter_merge(struct trace_counter *counter, struct profile *profile,
                         const struct trace_translation *to)
{
    struct merger self = {
        .counter = counter,
        .profile = profile,
        .to = to,
        .merged = mem_alloc(counter->tree.nodes.count, sizeof *self.merged),
    };
    reserve_rows(&self);
    add_nodes(&self);
    if (!counter->plan.timeline.order)
        counter->tree.timed_samples.count = 0;
    if (counter->plan.timeline.traced_calls)
        call_log_finish(&counter->calls, &counter->tree);
    vec_sort(&counter->tree.timed_samples, compare_timed_samples, NULL);
    vec_foreach (sample, &counter->tree.timed_samples) {
        self.sample = sample;
        if (counter->plan.timeline.traced_calls)
            add_timed_call(&self, sample);
        else
            add_counts(&self, sample->node, &sample->counts);
    }
    add_edges(counter, profile, to, TRACE_INSTRUCTIONS);
    add_edges(counter, profile, to, TRACE_BRANCHES);
    free(self.merged);
}
