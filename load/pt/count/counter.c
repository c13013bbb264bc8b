#include "load/pt/count/counter.h"

#include "base/containers/prefetch.h"
#include "symbolize/naming.h"

#define LOOK_AHEAD 8 /* steps, or nodes of a summary */

/* The counter's state for one traced thread. */
struct thread_counter {
    u32 sample_key; /* NO_ID while the filter drops the thread */
    struct trace_tree *tree, own_tree;
    enum cause truncation;          /* why `own_tree` lacks its outer callers */
    const struct pt_block *checked; /* the last block that look_for_root() examined */
    u32 root;                       /* a node; NO_ID until it is needed */
    struct pending_counts pending;
    struct open_traced_calls calls;
    struct open_range range;
};

/* Where a node of a summary went in the tree. */
struct counted_node {
    struct trace_stack leaf;
    u32 callees;
};

/* Emits the pending counts as a timed sample, and forgets the thread's cached nodes. */
static void flush_thread(struct trace_counter *self, struct traced_thread *thread)
{
    struct thread_counter *per_thread = thread->consumer_data;
    trace_timeline_flush(&self->timeline, per_thread->tree, &per_thread->pending, thread->time);
    per_thread->root = NO_ID;
    thread->stack.unchanged_count = 0;
}

static void close_tree(struct trace_counter *self, struct traced_thread *thread)
{
    struct thread_counter *per_thread = thread->consumer_data;
    flush_thread(self, thread);
    call_log_end_all(&self->calls, &per_thread->calls, per_thread->tree);
    if (per_thread->own_tree.roots.count)
        trace_tree_graft(&self->tree, &per_thread->own_tree,
                         per_thread->truncation
                             ? code_id_of_truncation(&self->code_ids, per_thread->truncation)
                             : NO_ID);
    per_thread->own_tree.callers.count = 0;
}

static void open_tree(struct trace_counter *self, struct traced_thread *thread)
{
    struct thread_counter *per_thread = thread->consumer_data;
    per_thread->truncation = self->plan.frames.leaves_only ? CAUSE_NONE : thread->stack.truncation;
    per_thread->tree = per_thread->truncation ? &per_thread->own_tree : &self->tree;
    per_thread->checked = NULL;
    per_thread->root = NO_ID;
}

static void enter_context(void *context, struct traced_thread *thread)
{
    struct trace_counter *self = context;
    const struct pt_exec_context *exec_context = &thread->exec_context;
    if (!thread->consumer_data) {
        struct thread_counter *added = thread->consumer_data = NEW(struct thread_counter);
        added->own_tree.events = self->tree.events;
        open_tree(self, thread);
    }
    struct thread_counter *per_thread = thread->consumer_data;
    u32 sample_key =
        sample_keys_find_thread(&self->aggregator->sample_keys, exec_context->pid,
                                exec_context->tid, exec_context->cpu, exec_context->comm);
    if (sample_key != per_thread->sample_key)
        flush_thread(self, thread);
    per_thread->sample_key = sample_key;
}

static void end_thread(void *context, struct traced_thread *thread)
{
    struct thread_counter *per_thread = thread->consumer_data;
    if (!per_thread)
        return;
    struct trace_counter *self = context;
    open_range_close(&per_thread->range, &self->aggregator->branches.tables);
    close_tree(self, thread);
    trace_tree_deinit(&per_thread->own_tree);
    open_traced_calls_deinit(&per_thread->calls);
    free(per_thread);
    thread->consumer_data = NULL;
}

/*
 * A truncated stack turns out to be whole if the unwind tables say that its outermost frame has no
 * caller.
 */
static void look_for_root(struct thread_counter *per_thread, const struct stack_frame *frame)
{
    if (per_thread->truncation && frame->block != per_thread->checked &&
        trace_frame_is_outermost(frame))
        per_thread->truncation = CAUSE_NONE;
    per_thread->checked = frame->block;
}

static void handle_new_root(struct trace_counter *self, struct traced_thread *thread,
                            unsigned arrival)
{
    struct thread_counter *per_thread = thread->consumer_data;
    if (arrival & ARRIVAL_RESTARTS) {
        close_tree(self, thread);
        open_tree(self, thread);
    } else if (per_thread->tree == &per_thread->own_tree) {
        flush_thread(self, thread);
        call_log_reveal_caller(&self->calls, &per_thread->calls, per_thread->tree);
        vec_push(&per_thread->own_tree.callers,
                 code_id_of_caller(&self->code_ids, &thread->stack.from));
        per_thread->truncation = thread->stack.truncation;
        per_thread->checked = NULL;
        look_for_root(per_thread, &thread->stack.from);
    }
}

/* Returns the node of the thread's innermost caller. */
static ALWAYS_INLINE u32 node_of_callers(struct trace_counter *self, struct traced_thread *thread)
{
    struct thread_counter *per_thread = thread->consumer_data;
    struct call_stack *stack = &thread->stack;
    if (unlikely(per_thread->root == NO_ID))
        per_thread->root = trace_tree_root(per_thread->tree, per_thread->sample_key);
    if (self->plan.frames.leaves_only)
        return per_thread->root;

    u32 node = stack->unchanged_count ? stack->frames.items[stack->unchanged_count - 1].node
                                      : per_thread->root;
    for (; stack->unchanged_count < stack->frames.count; stack->unchanged_count++) {
        struct stack_frame *frame = &stack->frames.items[stack->unchanged_count];
        if (unlikely(!stack->unchanged_count))
            look_for_root(per_thread, frame);
        node = frame->node = trace_tree_callees(
            per_thread->tree,
            (struct trace_stack){node, code_id_of_caller(&self->code_ids, frame)});
    }
    return node;
}

static ALWAYS_INLINE struct trace_stack count_leaf(struct trace_counter *self,
                                                   struct trace_tree *tree, u32 callers,
                                                   struct pt_block *block,
                                                   const struct trace_counts *counts)
{
    u32 code_id = code_id_of_leaf(&self->code_ids, block);
    struct trace_stack leaf = {callers, code_id};
    if (!self->code_ids.list.items[code_id].entry_raw_frame && counts->of[TRACE_CALLS])
        code_ids_add_entry_frame(&self->code_ids, code_id);
    trace_tree_count(tree, leaf, counts);
    return leaf;
}

static void offer_timed_sample(struct trace_counter *self, struct thread_counter *per_thread,
                               struct trace_stack stack, u64 time)
{
    per_thread->pending.stack = stack;
    trace_timeline_offer(&self->timeline, per_thread->tree, &per_thread->pending, time,
                         self->recorded.of[TRACE_INSTRUCTIONS]);
}

/*
 * Whether a step is apart from the one before it only because the profile of instructions tells
 * blocks apart. The other profile cannot, in a function without DWARF.
 */
static bool continues_function(const struct trace_counter *self, const struct call_stack *stack,
                               const struct pt_step *step, const struct trace_counts *counts)
{
    if (!self->timed_instruction_limit || counts->of[TRACE_CALLS] || !stack->from.block ||
        (stack->transfer != TRANSFER_NONE && stack->transfer != TRANSFER_JUMP))
        return false;
    const struct pt_block_code *from = stack->from.block->code, *to = step->first->code;
    return from->address.object == to->address.object &&
           from->address.version == to->address.version &&
           from->symbol_offset == to->symbol_offset && !object_uses_dwarf(to->address.object);
}

static ALWAYS_INLINE void count_step(struct trace_counter *self, struct traced_thread *thread,
                                     const struct pt_step *step, const struct trace_counts *counts)
{
    struct thread_counter *per_thread = thread->consumer_data;
    struct trace_tree *tree = per_thread->tree;
    struct trace_stack leaf =
        count_leaf(self, tree, node_of_callers(self, thread), step->first, counts);
    trace_counts_add(&self->kept, counts);
    if (self->plan.timeline.order && self->plan.timeline.traced_calls) {
        call_log_follow(
            &self->calls, &per_thread->calls, tree,
            &(struct counted_step){thread, step, leaf, .enters = counts->of[TRACE_CALLS]});
    } else if (self->plan.timeline.order) {
        self->timed_instructions += counts->of[TRACE_INSTRUCTIONS];
        if (continues_function(self, &thread->stack, step, counts) &&
            trace_timeline_continue(&self->timeline, tree, leaf, counts, thread->time))
            return;
        trace_counts_add(&per_thread->pending.counts, counts);
        offer_timed_sample(self, per_thread, leaf, thread->time);
    }
}

/* Asks for summaries as soon as nothing needs the steps one by one. */
static void update_summary_options(struct trace_counter *self)
{
    const struct load_plan *plan = &self->plan;
    bool needs_steps = (plan->timeline.order && !self->timeline.is_thinned) ||
                       (self->counts_edges && (plan->branches.log || plan->branches.ranges));
    self->consumer.summary_options = (struct summary_options){
        .is_enabled = !needs_steps,
        .leaves_only = plan->frames.leaves_only,
        .has_edges = self->counts_edges,
        .has_samples = plan->timeline.order,
        .window = self->window,
    };
}

static void enforce_limit(struct trace_counter *self)
{
    if (trace_counter_is_over_limit(self)) {
        self->timeline.keeps_every_step = self->plan.branches.log = false;
        vec_deinit(&self->aggregator->branches.tables.log);
        vec_deinit(&self->aggregator->branches.tables.entries);
    }
    update_summary_options(self);
}

static bool is_kept(const struct trace_counter *self, const struct traced_thread *thread)
{
    const struct thread_counter *per_thread = thread->consumer_data;
    return per_thread->sample_key != NO_ID && time_window_has(self->window, thread->time);
}

/* Applies the transfer that led to a step. Returns the flags of call_stack_arrive(). */
static ALWAYS_INLINE unsigned arrive(struct trace_counter *self, struct traced_thread *thread,
                                     const struct pt_step *step)
{
    struct thread_counter *per_thread = thread->consumer_data;
    if (unlikely(self->counts_edges) && is_kept(self, thread))
        edge_counter_add_step(&self->edges, &thread->stack, step, per_thread->sample_key,
                              thread->time, &per_thread->range);
    unsigned arrival = call_stack_arrive(&thread->stack, step->first, step->runtime_addr);
    if (unlikely(arrival & (ARRIVAL_RESTARTS | ARRIVAL_REVEALS)))
        handle_new_root(self, thread, arrival);
    return arrival;
}

static u32 consume_steps(void *context, struct traced_thread *thread, const struct pt_step *first,
                         const struct pt_step *end)
{
    struct trace_counter *self = context;
    struct thread_counter *per_thread = thread->consumer_data;
    /* A revealed caller has a call even if a gap comes before any more of its code. */
    unsigned counted_arrivals =
        ARRIVAL_ENTERS | (self->plan.timeline.traced_calls ? ARRIVAL_REVEALS : 0);
    u32 ambiguous = 0;
    for (const struct pt_step *step = first; step < end; step++) {
        prefetch_to_read(step, STEP_PREFETCH_DISTANCE);
        if (end - step > LOOK_AHEAD) {
            __builtin_prefetch(step[LOOK_AHEAD].first);
            __builtin_prefetch(step[LOOK_AHEAD].last);
        }
        unsigned arrival = arrive(self, thread, step);
        ambiguous += (arrival & ARRIVAL_AMBIGUOUS) != 0;

        bool is_code = step->kind == STEP_CODE;
        struct trace_counts counts = {0};
        trace_counts_add_step(&counts, step, arrival & ARRIVAL_ENTERS);
        trace_counts_add(&self->recorded, &counts);
        if (is_kept(self, thread) && (is_code || (arrival & counted_arrivals)))
            count_step(self, thread, step, &counts);
        else if (!is_kept(self, thread) && per_thread->calls.stack.count)
            call_log_end_all(&self->calls, &per_thread->calls, per_thread->tree);
        thread->time += step->nanoseconds;
        if (is_code)
            call_stack_leave(&thread->stack, step);
    }
    enforce_limit(self);
    return ambiguous;
}

/* Hangs a summary's nodes beneath the thread's stack. */
static void count_nodes(struct trace_counter *self, struct traced_thread *thread,
                        const struct summary_node *nodes, struct summary_range range, bool enters)
{
    struct thread_counter *per_thread = thread->consumer_data;
    struct trace_tree *tree = per_thread->tree;
    u32 base = node_of_callers(self, thread);
    self->summarized.count = 0;
    for (u32 i = range.first; i < range.end; i++) {
        if (range.end - i > LOOK_AHEAD)
            __builtin_prefetch(nodes[i + LOOK_AHEAD].block);
        const struct summary_node *node = &nodes[i];
        struct trace_counts counts = node->counts;
        counts.of[TRACE_CALLS] += enters && i == range.first;
        u32 callers = node->parent == NO_ID
                          ? base
                          : self->summarized.items[node->parent - range.first].callees;
        struct counted_node counted = {count_leaf(self, tree, callers, node->block, &counts), base};
        if (node->call && !self->plan.frames.leaves_only) {
            struct stack_frame frame = {.block = node->call};
            if (node->parent == NO_ID && !thread->stack.frames.count)
                look_for_root(per_thread, &frame);
            u32 code_id = code_id_of_caller(&self->code_ids, &frame);
            counted.callees = trace_tree_callees(tree, (struct trace_stack){callers, code_id});
            struct trace_node *callees = &tree->nodes.items[counted.callees];
            if (!callees->capacity)
                trace_tree_make_table(tree, callees, node->child_count);
            __builtin_prefetch(callees->entries);
        }
        vec_push(&self->summarized, counted);
    }
}

/* Offers a summary's samples to the timeline. Its nodes have just been counted. */
static void count_samples(struct trace_counter *self, struct thread_counter *per_thread,
                          const struct summary_sample *samples, const struct summary *summary)
{
    struct trace_counts before = {0};
    for (u32 i = summary->samples.first; i < summary->samples.end; i++) {
        trace_counts_add(&per_thread->pending.counts, &samples[i].so_far);
        trace_counts_subtract(&per_thread->pending.counts, &before);
        before = samples[i].so_far;
        offer_timed_sample(self, per_thread,
                           self->summarized.items[samples[i].node - summary->nodes.first].leaf,
                           samples[i].time);
    }
    trace_counts_add(&per_thread->pending.counts, &summary->total);
    trace_counts_subtract(&per_thread->pending.counts, &before);
    per_thread->pending.stack = self->summarized.items[summary->leaf - summary->nodes.first].leaf;
}

static void count_summary(struct trace_counter *self, struct traced_thread *thread,
                          const struct summaries *all, const struct summary *summary, bool enters)
{
    struct thread_counter *per_thread = thread->consumer_data;
    count_nodes(self, thread, all->nodes.items, summary->nodes, enters);
    trace_counts_add(&self->kept, &summary->total);
    self->kept.of[TRACE_CALLS] += enters;
    for (u32 i = summary->edges.first; i < summary->edges.end; i++)
        edge_counter_add_summed(&self->edges, &all->edges.items[i], per_thread->sample_key);
    if (self->plan.timeline.order) {
        per_thread->pending.counts.of[TRACE_CALLS] += enters;
        count_samples(self, per_thread, all->samples.items, summary);
    }
}

static u32 consume_summaries(void *context, struct traced_thread *thread,
                             const struct summaries *all, const struct pt_step *first,
                             const struct pt_step *end)
{
    struct trace_counter *self = context;
    struct call_stack *stack = &thread->stack;
    u32 ambiguous = 0;
    for (const struct pt_step *step = first; step < end; step++) {
        const struct summary *summary = &all->list.items[step->index];
        unsigned arrival = arrive(self, thread, step);
        ambiguous += (arrival & ARRIVAL_AMBIGUOUS) != 0;
        trace_counts_add(&self->recorded, &summary->total);
        self->recorded.of[TRACE_CALLS] += arrival & ARRIVAL_ENTERS;
        if (is_kept(self, thread))
            count_summary(self, thread, all, summary, arrival & ARRIVAL_ENTERS);

        for (u32 i = summary->frames.first; i < summary->frames.end; i++)
            vec_push(&stack->frames, all->frames.items[i]);
        stack->from = summary->from;
        stack->transfer = summary->transfer;
        thread->time = summary->time;
    }
    return ambiguous;
}

void trace_counter_init(struct trace_counter *self, struct aggregator *aggregator,
                        const struct trace_image *image, struct time_window window,
                        struct trace_event_list events)
{
    *self = (struct trace_counter){
        .consumer = {self, enter_context, consume_steps, consume_summaries,
                     .end_thread = end_thread},
        .aggregator = aggregator,
        .window = window,
        .plan = aggregator->options->plan,
        .tree.events = events,
        .edges = {&aggregator->branches.tables, &self->code_ids, &self->plan},
    };
    const struct trace_profile *of_trace = aggregator->options->of_trace;
    if (of_trace) {
        load_plan_add(&self->plan, &of_trace->plan);
        self->timed_instruction_limit = of_trace->timed_instruction_limit;
    }
    self->counts_edges = self->plan.branches.traced_edges;
    self->timeline = (struct trace_timeline){.has_clock = self->plan.timeline.clock,
                                             .keeps_every_step = of_trace != NULL};
    code_ids_init(&self->code_ids, &aggregator->builder.raw_frames, image);
    call_log_init(&self->calls, self->plan.traced_call_limit);
    update_summary_options(self);
}

void trace_counter_deinit(struct trace_counter *self)
{
    code_ids_deinit(&self->code_ids);
    trace_tree_deinit(&self->tree);
    call_log_deinit(&self->calls);
    vec_deinit(&self->summarized);
}
