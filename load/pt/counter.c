#include "load/pt/counter.h"

#include "base/containers/prefetch.h"
#include "load/pt/ranges.h"

/*
 * The timeline is exact for this many timed samples. After that it is thinned: a sample is added
 * only when the pending instructions exceed the total so far divided by THINNING_DIVISOR.
 */
#define EXACT_TIMED_SAMPLES 500000
#define THINNING_DIVISOR 65536

/*
 * Reserved memory costs nothing until it is used, whereas repeated growth leaves freed copies
 * behind.
 */
#define RESERVED_NODES (1 << 19)

#define LOOK_AHEAD 8 /* steps */

/* The counter's state for one traced thread. */
struct thread_counter {
    u32 sample_key; /* NO_ID while the filter drops the thread */
    struct trace_tree *tree, own_tree;
    enum cause truncation;          /* why `own_tree` lacks its outer callers */
    const struct pt_block *checked; /* the last block that look_for_root() examined */
    u32 root, leaf;                 /* nodes; `root` is NO_ID until it is needed */
    struct trace_counts pending;    /* the counts that are not yet in a timed sample */
    struct open_traced_calls calls;
    struct open_range range;
};

static void add_timed_sample(struct trace_counter *self, struct thread_counter *per_thread,
                             u64 time)
{
    struct trace_timed_sample *last =
        per_thread->tree->timed_samples.count ? vec_last(&per_thread->tree->timed_samples) : NULL;
    if (last && last->node == per_thread->leaf && last->position + 1 == self->timed_sample_count &&
        (last->time == time || !self->plan.timeline.clock))
        trace_counts_add(&last->counts, &per_thread->pending);
    else
        vec_push(&per_thread->tree->timed_samples,
                 {time, self->timed_sample_count++, per_thread->leaf, per_thread->pending});
    per_thread->pending = (struct trace_counts){0};
}

/* Emits the pending counts as a timed sample, and forgets the thread's cached nodes. */
static void flush_thread(struct trace_counter *self, struct traced_thread *thread)
{
    struct thread_counter *per_thread = thread->consumer_data;
    if (per_thread->pending.of[TRACE_INSTRUCTIONS] || per_thread->pending.of[TRACE_CALLS])
        add_timed_sample(self, per_thread, thread->time);
    per_thread->root = NO_ID;
    thread->stack.unchanged_count = 0;
}

static void close_tree(struct trace_counter *self, struct traced_thread *thread)
{
    struct thread_counter *per_thread = thread->consumer_data;
    flush_thread(self, thread);
    call_log_end_all(&self->calls, &per_thread->calls, per_thread->tree);
    if (per_thread->own_tree.nodes.count)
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
    per_thread->root = per_thread->leaf = NO_ID;
}

static void enter_context(void *context, struct traced_thread *thread)
{
    struct trace_counter *self = context;
    const struct pt_exec_context *exec_context = &thread->exec_context;
    if (!thread->consumer_data) {
        thread->consumer_data = NEW(struct thread_counter);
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
        node = frame->node = trace_tree_child(per_thread->tree, self->node_cache, node,
                                              code_id_of_caller(&self->code_ids, frame));
    }
    return node;
}

static ALWAYS_INLINE void count_step(struct trace_counter *self, struct traced_thread *thread,
                                     const struct pt_step *step, const struct trace_counts *counts)
{
    struct thread_counter *per_thread = thread->consumer_data;
    struct trace_tree *tree = per_thread->tree;
    u32 callers = node_of_callers(self, thread);
    u32 code_id = code_id_of_leaf(&self->code_ids, step->first);
    per_thread->leaf = trace_tree_child(tree, self->node_cache, callers, code_id);

    struct trace_counts *sum = &tree->nodes.items[per_thread->leaf].counts;
    if (unlikely(counts->of[TRACE_CALLS] > sum->of[TRACE_CALLS])) /* the first call */
        code_ids_add_entry_frame(&self->code_ids, code_id);
    trace_counts_add(sum, counts);

    if (unlikely(self->plan.timeline.order)) {
        if (self->plan.timeline.traced_calls) {
            call_log_follow(&self->calls, &per_thread->calls, tree,
                            &(struct counted_step){thread, step, per_thread->leaf,
                                                   .enters = counts->of[TRACE_CALLS]});
            return;
        }
        trace_counts_add(&per_thread->pending, counts);
        self->timed_instructions += counts->of[TRACE_INSTRUCTIONS];
        self->is_downsampled =
            self->timed_sample_count > EXACT_TIMED_SAMPLES && !self->limits.timed_instructions;
        if (!self->is_downsampled || per_thread->pending.of[TRACE_INSTRUCTIONS] >
                                         self->recorded.of[TRACE_INSTRUCTIONS] / THINNING_DIVISOR)
            add_timed_sample(self, per_thread, thread->time);
    }
}

/* Counts the branch that led to a step, if a branch did. */
static void count_edge(struct trace_counter *self, const struct traced_thread *thread,
                       const struct pt_step *step)
{
    const struct call_stack *stack = &thread->stack;
    struct pt_block *from = stack->from.block;
    if (stack->transfer <= TRANSFER_NONE || stack->transfer == TRANSFER_UNTRACED ||
        stack->from.position != AT_BLOCK_END)
        return;
    size_t count, unused;
    u32 from_id = code_id_of_leaf(&self->code_ids, from);
    u32 to_id = code_id_of_leaf(&self->code_ids, step->first);
    const u32 *from_raw_frames = code_id_raw_frames(&self->code_ids, from_id, &count);
    bool addresses = self->plan.frames.traced_addresses;
    struct edge_key key = {
        addresses ? stack->from.return_addr - from->code->lengths[from->count - 1] : 0,
        addresses ? step->runtime_addr : 0,
        from_raw_frames[count - 1],
        *code_id_raw_frames(&self->code_ids, to_id, &unused),
        from->kind,
        .context = ((const struct thread_counter *)thread->consumer_data)->sample_key,
    };
    struct branch_tables *tables = &self->aggregator->branches.tables;
    if (self->plan.branches.ranges) {
        struct thread_counter *per_thread = thread->consumer_data;
        open_range_begin(&per_thread->range, tables, key, step->runtime_addr);
        return;
    }
    u32 edge = table_intern(&tables->edges, &key);
    tables->edges.items[edge].counts.entries++;
    if (self->plan.branches.log) {
        vec_push(&tables->log, {thread->time, tables->log.count, key.context,
                                .first = tables->entries.count, .count = 1});
        vec_push(&tables->entries, {key.from, .edge = edge});
    }
}

static void count_range(struct trace_counter *self, struct thread_counter *per_thread,
                        const struct pt_step *step)
{
    struct branch_tables *tables = &self->aggregator->branches.tables;
    if (!open_range_leads_to(&per_thread->range, step)) {
        size_t unused;
        u32 to_id = code_id_of_leaf(&self->code_ids, step->first);
        struct edge_key key = {
            .from = raw_frames_intern(self->code_ids.raw_frames,
                                      (struct raw_frame_key){.role = RAW_FRAME_SKIPPED}),
            .to = *code_id_raw_frames(&self->code_ids, to_id, &unused),
            .context = per_thread->sample_key,
        };
        open_range_begin(&per_thread->range, tables, key, step->runtime_addr);
    }
    open_range_extend(&per_thread->range, tables, step);
}

/*
 * Gives up details that exceed their limits. The merge also drops them from what was counted
 * earlier.
 */
static void enforce_limits(struct trace_counter *self, const struct thread_counter *per_thread)
{
    const struct trace_limits *limits = &self->limits;
    if (limits->timed_instructions && self->timed_instructions > limits->timed_instructions) {
        self->plan.timeline.order = self->plan.branches.log = false;
        vec_deinit(&self->aggregator->branches.tables.log);
        vec_deinit(&self->aggregator->branches.tables.entries);
    }
    if (limits->stacks &&
        self->tree.nodes.count + per_thread->own_tree.nodes.count > limits->stacks)
        self->plan.frames.leaves_only = true;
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
        bool is_kept =
            per_thread->sample_key != NO_ID && time_window_has(self->window, thread->time);
        if (unlikely(self->counts_edges) && is_kept) {
            count_edge(self, thread, step);
            if (self->plan.branches.ranges && step->kind == STEP_CODE)
                count_range(self, thread->consumer_data, step);
        }
        unsigned arrival = call_stack_arrive(&thread->stack, step->first, step->runtime_addr);
        if (unlikely(arrival & (ARRIVAL_RESTARTS | ARRIVAL_REVEALS)))
            handle_new_root(self, thread, arrival);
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
        if (is_kept && (is_code || (arrival & counted_arrivals)))
            count_step(self, thread, step, &counts);
        else if (!is_kept && per_thread->calls.stack.count)
            call_log_end_all(&self->calls, &per_thread->calls, per_thread->tree);
        thread->time += step->nanoseconds;
        if (is_code)
            call_stack_leave(&thread->stack, step);
    }
    enforce_limits(self, per_thread);
    return ambiguous;
}

void trace_counter_init(struct trace_counter *self, struct aggregator *aggregator,
                        const struct trace_image *image, struct time_window window)
{
    *self = (struct trace_counter){
        .consumer = {self, enter_context, consume_steps, end_thread},
        .aggregator = aggregator,
        .window = window,
        .plan = aggregator->options->plan,
        .limits = aggregator->options->trace_limits,
        .counts_edges = aggregator->options->plan.branches.traced_edges,
        .node_cache = NEW(struct trace_node_cache),
    };
    code_ids_init(&self->code_ids, &aggregator->builder.raw_frames, image);
    call_log_init(&self->calls, self->plan.traced_call_limit);
    vec_reserve(&self->tree.nodes, RESERVED_NODES);
}

void trace_counter_deinit(struct trace_counter *self)
{
    code_ids_deinit(&self->code_ids);
    trace_tree_deinit(&self->tree);
    call_log_deinit(&self->calls);
    free(self->node_cache);
}
