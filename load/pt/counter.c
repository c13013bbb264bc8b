#include "load/pt/counter.h"

#include "base/containers/prefetch.h"

/* After this many moments, each stands for a share of all the instructions so far. */
#define EXACT_MOMENTS 500000
#define MOMENT_SHARE 65536

/* Room takes no memory until it is used, whereas growing by steps leaves copies behind. */
#define RESERVED_NODES (1 << 19)

#define LOOK_AHEAD 8 /* steps */

/* Where one thread's steps are counted. */
struct account {
    u32 sample_key; /* NO_ID while a filter drops it */
    struct trace_tree *tree, own_tree;
    enum cause cut;                 /* of its own tree */
    const struct pt_block *checked; /* the outermost frame that was last asked if it is the root */
    u32 root, leaf;                 /* the root is NO_ID until it is needed */
    struct trace_counts unplaced;   /* what is in no moment yet */
};

static void add_moment(struct trace_counter *self, struct account *account, u64 time)
{
    struct trace_moment *last =
        account->tree->moments.count ? vec_last(&account->tree->moments) : NULL;
    if (last && last->node == account->leaf && last->position + 1 == self->moments &&
        (last->time == time || !self->plan.timeline.clock))
        trace_counts_add(&last->counts, &account->unplaced);
    else
        vec_push(&account->tree->moments,
                 {time, self->moments++, account->leaf, account->unplaced});
    account->unplaced = (struct trace_counts){0};
}

/* Leaves nothing pending in the thread's tree. */
static void settle(struct trace_counter *self, struct traced_thread *thread)
{
    struct account *account = thread->account;
    if (account->unplaced.of[TRACE_INSTRUCTIONS] || account->unplaced.of[TRACE_CALLS])
        add_moment(self, account, thread->time);
    account->root = NO_ID;
    thread->stack.settled = 0;
}

static void close_tree(struct trace_counter *self, struct traced_thread *thread)
{
    struct account *account = thread->account;
    settle(self, thread);
    if (account->own_tree.nodes.count)
        trace_tree_graft(&self->tree, &account->own_tree,
                         account->cut ? trace_label_of_cut(&self->labels, account->cut) : NO_ID);
    account->own_tree.callers.count = 0;
}

static void open_tree(struct trace_counter *self, struct traced_thread *thread)
{
    struct account *account = thread->account;
    account->cut = self->plan.frames.leaves_only ? CAUSE_NONE : thread->stack.cut;
    account->tree = account->cut ? &account->own_tree : &self->tree;
    account->checked = NULL;
    account->root = account->leaf = NO_ID;
}

static void enter(void *context, struct traced_thread *thread)
{
    struct trace_counter *self = context;
    const struct pt_scene *scene = &thread->scene;
    if (!thread->account) {
        thread->account = NEW(struct account);
        open_tree(self, thread);
    }
    struct account *account = thread->account;
    struct perf_sample who = {.pid = scene->pid, .tid = scene->tid, .cpu = scene->cpu};
    u32 sample_key = sample_keys_find(&self->aggregator->sample_keys, &who, scene->comm);
    if (sample_key != account->sample_key)
        settle(self, thread);
    account->sample_key = sample_key;
}

static void part(void *context, struct traced_thread *thread)
{
    struct account *account = thread->account;
    if (!account)
        return;
    close_tree(context, thread);
    trace_tree_deinit(&account->own_tree);
    free(account);
    thread->account = NULL;
}

/* A trace that began in the middle of a stack may come to see the whole of it. */
static void look_for_root(struct account *account, const struct stack_frame *frame)
{
    if (account->cut && frame->block != account->checked && trace_frame_is_outermost(frame))
        account->cut = CAUSE_NONE;
    account->checked = frame->block;
}

static void follow_stack_change(struct trace_counter *self, struct traced_thread *thread,
                                unsigned arrival)
{
    struct account *account = thread->account;
    if (arrival & ARRIVAL_RESTARTS) {
        close_tree(self, thread);
        open_tree(self, thread);
    } else if (account->tree == &account->own_tree) {
        settle(self, thread);
        vec_push(&account->own_tree.callers,
                 trace_label_of_frame(&self->labels, &thread->stack.from));
        account->cut = thread->stack.cut;
        account->checked = NULL;
        look_for_root(account, &thread->stack.from);
    }
}

/* The node of the thread's callers. */
static ALWAYS_INLINE u32 node_of_callers(struct trace_counter *self, struct traced_thread *thread)
{
    struct account *account = thread->account;
    struct call_stack *stack = &thread->stack;
    if (unlikely(account->root == NO_ID))
        account->root = trace_tree_root(account->tree, account->sample_key);
    if (self->plan.frames.leaves_only)
        return account->root;

    u32 node = stack->settled ? stack->frames.items[stack->settled - 1].node : account->root;
    for (; stack->settled < stack->frames.count; stack->settled++) {
        struct stack_frame *frame = &stack->frames.items[stack->settled];
        if (unlikely(!stack->settled))
            look_for_root(account, frame);
        node = frame->node = trace_tree_child(account->tree, self->guesses, node,
                                              trace_label_of_frame(&self->labels, frame));
    }
    return node;
}

static ALWAYS_INLINE void count(struct trace_counter *self, struct traced_thread *thread,
                                const struct pt_step *step, const struct trace_counts *counts)
{
    struct account *account = thread->account;
    struct trace_tree *tree = account->tree;
    u32 callers = node_of_callers(self, thread);
    u32 label = trace_label_of_leaf(&self->labels, step->first);
    account->leaf = trace_tree_child(tree, self->guesses, callers, label);

    struct trace_counts *sum = &tree->nodes.items[account->leaf].counts;
    if (unlikely(counts->of[TRACE_CALLS] > sum->of[TRACE_CALLS])) /* the first call */
        trace_labels_add_entry(&self->labels, label);
    trace_counts_add(sum, counts);

    if (unlikely(self->plan.timeline.order)) {
        trace_counts_add(&account->unplaced, counts);
        self->timed_instructions += counts->of[TRACE_INSTRUCTIONS];
        self->is_thinned = self->moments > EXACT_MOMENTS && !self->limits.timed_instructions;
        if (!self->is_thinned || account->unplaced.of[TRACE_INSTRUCTIONS] >
                                     self->recorded.of[TRACE_INSTRUCTIONS] / MOMENT_SHARE)
            add_moment(self, account, thread->time);
    }
}

/* The branch by which the thread has come to a step, if it came by one. */
static void count_edge(struct trace_counter *self, const struct traced_thread *thread,
                       const struct pt_step *step)
{
    const struct call_stack *stack = &thread->stack;
    struct pt_block *from = stack->from.block;
    if (stack->way <= WAY_ONWARD || stack->way == WAY_UNTRACED || stack->from.spot != SPOT_END)
        return;
    size_t count, unused;
    u32 from_label = trace_label_of_leaf(&self->labels, from);
    u32 to_label = trace_label_of_leaf(&self->labels, step->first);
    const u32 *from_raw_frames = trace_label_raw_frames(&self->labels, from_label, &count);
    bool addresses = self->plan.frames.traced_addresses;
    struct edge_key key = {
        addresses ? stack->from.return_addr - from->code->lengths[from->count - 1] : 0,
        addresses ? step->runtime_addr : 0,
        from_raw_frames[count - 1],
        *trace_label_raw_frames(&self->labels, to_label, &unused),
        from->kind,
        .context = ((const struct account *)thread->account)->sample_key,
    };
    struct branch_tables *tables = &self->aggregator->branches.tables;
    u32 edge = table_intern(&tables->edges, &key);
    tables->edges.items[edge].counts.entries++;
    if (self->plan.branches.log) {
        vec_push(&tables->log, {thread->time, tables->log.count, key.context,
                                .first = tables->entries.count, .count = 1});
        vec_push(&tables->entries, {key.from, .edge = edge});
    }
}

/* What was counted with a detail that is given up here loses it as it is merged. */
static void keep_to_limits(struct trace_counter *self, const struct account *account)
{
    const struct trace_limits *limits = &self->limits;
    if (limits->timed_instructions && self->timed_instructions > limits->timed_instructions) {
        self->plan.timeline.order = self->plan.branches.log = false;
        vec_deinit(&self->aggregator->branches.tables.log);
        vec_deinit(&self->aggregator->branches.tables.entries);
    }
    if (limits->stacks && self->tree.nodes.count + account->own_tree.nodes.count > limits->stacks)
        self->plan.frames.leaves_only = true;
}

static u32 follow(void *context, struct traced_thread *thread, const struct pt_step *first,
                  const struct pt_step *end)
{
    struct trace_counter *self = context;
    const struct account *account = thread->account;
    u32 ambiguous = 0;
    for (const struct pt_step *step = first; step < end; step++) {
        prefetch_to_read(step, STEP_PREFETCH_DISTANCE);
        if (end - step > LOOK_AHEAD) {
            __builtin_prefetch(step[LOOK_AHEAD].first);
            __builtin_prefetch(step[LOOK_AHEAD].last);
        }
        bool is_kept = account->sample_key != NO_ID && time_window_has(self->window, thread->time);
        if (unlikely(self->counts_edges) && is_kept)
            count_edge(self, thread, step);
        unsigned arrival = call_stack_arrive(&thread->stack, step->first, step->runtime_addr);
        if (unlikely(arrival & (ARRIVAL_RESTARTS | ARRIVAL_REVEALS)))
            follow_stack_change(self, thread, arrival);
        ambiguous += (arrival & ARRIVAL_AMBIGUOUS) != 0;

        bool is_code = step->kind == STEP_CODE;
        struct trace_counts counts = {{
            [TRACE_INSTRUCTIONS] = step->instructions,
            [TRACE_BRANCHES] = step->branches,
            [TRACE_TIME] = step->nanoseconds,
            [TRACE_CYCLES] = step->cycles,
            [TRACE_CALLS] = arrival & ARRIVAL_ENTERS,
        }};
        trace_counts_add(&self->recorded, &counts);
        if (is_kept && (is_code || (arrival & ARRIVAL_ENTERS)))
            count(self, thread, step, &counts);
        thread->time += step->nanoseconds;
        if (is_code)
            call_stack_leave(&thread->stack, step);
    }
    keep_to_limits(self, account);
    return ambiguous;
}

void trace_counter_init(struct trace_counter *self, struct aggregator *aggregator,
                        const struct trace_world *world, struct time_window window)
{
    *self = (struct trace_counter){
        .sink_set = {self, enter, follow, part},
        .aggregator = aggregator,
        .window = window,
        .plan = aggregator->options->plan,
        .limits = aggregator->options->trace_limits,
        .counts_edges = aggregator->options->plan.branches.traced_edges,
        .guesses = NEW(struct trace_guesses),
        .labels = {.raw_frames = &aggregator->builder.raw_frames, .world = world},
    };
    vec_reserve(&self->tree.nodes, RESERVED_NODES);
}

void trace_counter_deinit(struct trace_counter *self)
{
    trace_labels_deinit(&self->labels);
    trace_tree_deinit(&self->tree);
    free(self->guesses);
}
