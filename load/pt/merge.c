/*
 * Adds a trace's counts to a profile. Only here do blocks become instructions and inlined frames.
 */
#include "load/pt/counter.h"

#define LOOK_AHEAD 8 /* nodes */

/* A node as the profile has it. For a block, that is where its instructions' leaves belong. */
struct placed_node {
    u32 stack, context;
};

struct merger {
    const struct trace_counter *counter;
    struct profile *profile;
    const struct trace_translation *to;
    struct placed_node *placed;
    const struct trace_moment *moment; /* that the weights are for, or NULL for the rows */
    struct row waiting[ROW_GROUP_SIZE];
    size_t waiting_count;
};

static void add_waiting(struct merger *self)
{
    profile_add_rows(self->profile, self->waiting, self->waiting_count);
    self->waiting_count = 0;
}

static void add(struct merger *self, struct placed_node leaf, enum trace_event event, u64 value)
{
    if (!value || (self->moment && !self->to->wanted[event]))
        return;
    struct profile *profile = self->profile;
    struct row_key key = {leaf.stack, leaf.context, self->to->events[event]};
    struct weight weight = {profile->events.items[key.event].counts_samples ? value : 0, value};
    if (self->moment)
        vec_push(&profile->timeline, {self->moment->time, profile->timeline.count, key, weight});
    else if (self->to->wanted[event])
        self->waiting[self->waiting_count++] = (struct row){key, weight};
    else
        weight_add(&profile->events.items[key.event].kept, weight);
    if (self->waiting_count == ROW_GROUP_SIZE)
        add_waiting(self);
}

static struct placed_node child_of(struct merger *self, struct placed_node parent, u32 raw_frame)
{
    return (struct placed_node){
        prefix_tree_child(&self->profile->stacks, parent.stack, self->to->locations[raw_frame]),
        parent.context};
}

/* What the first `part` of `whole` instructions come to. */
static u64 share(u64 value, size_t part, size_t whole)
{
    return value / whole * part + value % whole * part / whole;
}

/* Neighbours mostly have one location, and are added together. Only the last can have branched. */
static void add_block(struct merger *self, struct placed_node callers, u32 id,
                      const struct trace_counts *counts)
{
    const u32 *locations = self->to->locations;
    size_t count;
    const u32 *raw_frames = trace_label_raw_frames(&self->counter->labels, id, &count);
    for (size_t first = 0, end = 1; first < count && counts->of[TRACE_INSTRUCTIONS];
         first = end++) {
        while (end < count && locations[raw_frames[end]] == locations[raw_frames[first]])
            end++;
        struct placed_node leaf = child_of(self, callers, raw_frames[first]);
        for (enum trace_event event = 0; event < TRACE_CALLS; event++) {
            u64 all = counts->of[event];
            add(self, leaf, event,
                event != TRACE_BRANCHES ? share(all, end, count) - share(all, first, count)
                : end == count          ? all
                                        : 0);
        }
    }
}

static struct placed_node callers_of(const struct merger *self, const struct trace_node *node)
{
    struct placed_node callers = self->placed[node->key.parent];
    if (self->counter->plan.frames.leaves_only)
        callers.stack = TREE_ROOT;
    return callers;
}

/*
 * A call is of the real function, though its first instruction may be of an inlined one. A moment
 * that is a sample may have calls though its own label was never entered.
 */
static void add_calls(struct merger *self, u32 id, u64 calls)
{
    const struct trace_node *node = &self->counter->tree.nodes.items[id];
    const struct trace_label *label = &self->counter->labels.list.items[node->key.label];
    u32 entry = label->entry_raw_frame ? label->entry_raw_frame - 1 : label->key.raw_frame;
    bool is_there = !label->instructions &&
                    self->to->locations[entry] == self->to->locations[label->key.raw_frame];
    add(self, is_there ? self->placed[id] : child_of(self, callers_of(self, node), entry),
        TRACE_CALLS, calls);
}

static void add_counts(struct merger *self, u32 node, const struct trace_counts *counts)
{
    u32 label = self->counter->tree.nodes.items[node].key.label;
    if (self->counter->labels.list.items[label].instructions) {
        add_block(self, self->placed[node], label, counts);
    } else {
        for (enum trace_event event = 0; event < TRACE_CALLS; event++)
            add(self, self->placed[node], event, counts->of[event]);
    }
    if (counts->of[TRACE_CALLS])
        add_calls(self, node, counts->of[TRACE_CALLS]);
}

/* Asks for the memory that placing a node will need, if its parent is among the first `placed`. */
static void prefetch_place(const struct merger *self, const struct trace_node *node, u32 placed)
{
    if (node->key.parent < placed) {
        u32 raw_frame = self->counter->labels.list.items[node->key.label].key.raw_frame;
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
            prefetch_place(self, node + LOOK_AHEAD, i);
        if (node->key.parent == NO_ID) {
            u32 sample_key = tree->roots.items[node->key.label].sample_key;
            self->placed[i] =
                (struct placed_node){TREE_ROOT, self->to->sample_keys[sample_key].context};
            continue;
        }
        const struct trace_label *label = &self->counter->labels.list.items[node->key.label];
        struct placed_node callers = callers_of(self, node);
        self->placed[i] =
            label->instructions ? callers : child_of(self, callers, label->key.raw_frame);
        add_counts(self, i, &node->counts);
    }
    add_waiting(self);
}

/* A large table that grows by steps leaves as much memory behind as it takes. */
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

static int compare_moments(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(((const struct trace_moment *)a)->position,
                   ((const struct trace_moment *)b)->position);
}

void trace_counter_merge(struct trace_counter *counter, struct profile *profile,
                         const struct trace_translation *to)
{
    struct merger self = {counter, profile, to,
                          mem_alloc(counter->tree.nodes.count, sizeof *self.placed),
                          .moment = NULL};
    reserve_rows(&self);
    add_nodes(&self);
    if (!counter->plan.timeline.order)
        counter->tree.moments.count = 0;
    vec_sort(&counter->tree.moments, compare_moments, NULL);
    vec_foreach (moment, &counter->tree.moments) {
        self.moment = moment;
        add_counts(&self, moment->node, &moment->counts);
    }
    add_edges(counter, profile, to, TRACE_INSTRUCTIONS);
    add_edges(counter, profile, to, TRACE_BRANCHES);
    free(self.placed);
}
