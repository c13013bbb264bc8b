#include "load/pt/summary.h"

#define INDEX_BITS 16
#define INDEX_SIZE (1u << INDEX_BITS)

/* A summary ends when it has this many nodes or edges, which keeps its indexes half empty. */
#define SUMMARY_LIMIT (INDEX_SIZE / 2)

/* How many steps are added between two checks of that limit. */
#define STEPS_PER_CHECK 2048

#define FULL_SIZE (32 * MIB)

/* Samples are this many instructions apart, plus up to as many again so that loops do not alias. */
#define SAMPLE_SPACING 384

/*
 * Open addressing from a hash to an index in the list of nodes or edges, plus one. A slot that
 * refers to an earlier summary counts as free, so a new summary need not clear anything.
 */
struct summary_index {
    u32 nodes[INDEX_SIZE], edges[INDEX_SIZE];
};

void summaries_deinit(struct summaries *summaries)
{
    pt_steps_deinit(&summaries->steps);
    vec_deinit(&summaries->list);
    vec_deinit(&summaries->nodes);
    vec_deinit(&summaries->edges);
    vec_deinit(&summaries->samples);
    vec_deinit(&summaries->frames);
}

void summarizer_deinit(struct summarizer *self)
{
    free(self->index);
    call_stack_deinit(&self->stack);
}

void summarizer_begin(struct summarizer *self, struct summaries *out,
                      const struct summary_options *options, const struct perf_trace *trace)
{
    *self = (struct summarizer){
        .options = *options,
        .trace = trace,
        .out = out,
        .index = self->index ? self->index : mem_alloc(1, sizeof *self->index),
        .stack = self->stack,
    };
    memset(self->index, 0, sizeof *self->index);
    pt_steps_clear(&out->steps);
    out->list.count = out->nodes.count = out->edges.count = 0;
    out->samples.count = out->frames.count = 0;
}

bool summarizer_is_full(const struct summarizer *self)
{
    const struct summaries *out = self->out;
    size_t entries = out->steps.list.count + out->nodes.count + out->edges.count +
                     out->samples.count + out->frames.count;
    return entries * sizeof(struct summary_node) + out->list.count * sizeof(struct summary) >
           FULL_SIZE;
}

static void open_summary(struct summarizer *self, const struct pt_step *first)
{
    struct summaries *out = self->out;
    vec_push(&out->steps.list, *first);
    vec_last(&out->steps.list)->index = out->list.count;
    vec_push(&out->list, {.nodes.first = out->nodes.count,
                          .edges.first = out->edges.count,
                          .samples.first = out->samples.count,
                          .frames.first = out->frames.count});
    self->stack.frames.count = 0;
    self->stack.transfer = TRANSFER_NONE;
    self->is_in_window = time_window_has(self->options.window, self->time);
    self->is_open = true;
}

void summarizer_end(struct summarizer *self)
{
    if (!self->is_open)
        return;
    struct summaries *out = self->out;
    struct summary *summary = vec_last(&out->list);
    vec_foreach (frame, &self->stack.frames)
        vec_push(&out->frames, *frame);
    summary->nodes.end = out->nodes.count;
    summary->edges.end = out->edges.count;
    summary->samples.end = out->samples.count;
    summary->frames.end = out->frames.count;
    summary->from = self->stack.from;
    summary->transfer = self->stack.transfer;
    summary->time = self->time;
    for (u32 i = summary->nodes.first; !self->options.has_samples && i < summary->nodes.end; i++)
        trace_counts_add(&summary->total, &out->nodes.items[i].counts);
    self->is_open = false;
}

static inline u32 slot_for(u64 key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INDEX_BITS);
}

/* The open summary's nodes. There must be room in the list for a new one. */
struct node_finder {
    struct summaries *out;
    struct summary_node *nodes;
    u32 *index;
    u32 first;
};

static ALWAYS_INLINE u32 find_node(struct node_finder finder, u32 parent, struct pt_block *block)
{
    u32 group = block->group;
    for (u32 probe = slot_for((u64)group << 32 | parent);; probe = (probe + 1) % INDEX_SIZE) {
        u32 slot = finder.index[probe];
        if (unlikely(slot <= finder.first)) {
            u32 node = finder.out->nodes.count++;
            finder.nodes[node] = (struct summary_node){parent, group, .block = block};
            finder.index[probe] = node + 1;
            return node;
        }
        if (finder.nodes[slot - 1].parent == parent && finder.nodes[slot - 1].group == group)
            return slot - 1;
    }
}

static ALWAYS_INLINE void count_edge(struct summarizer *self, u32 first, struct summary_edge edge)
{
    struct summaries *out = self->out;
    for (u32 probe = slot_for(edge.from_end << 24 ^ edge.to_addr);;
         probe = (probe + 1) % INDEX_SIZE) {
        u32 slot = self->index->edges[probe];
        if (unlikely(slot <= first)) {
            vec_push(&out->edges, edge);
            self->index->edges[probe] = out->edges.count;
            return;
        }
        struct summary_edge *known = &out->edges.items[slot - 1];
        if (known->from == edge.from && known->to == edge.to && known->from_end == edge.from_end &&
            known->to_addr == edge.to_addr) {
            known->count++;
            return;
        }
    }
}

static void add_sample(struct summarizer *self, const struct summary *summary, u32 node)
{
    vec_push(&self->out->samples, {self->time, node, summary->total});
    self->until_sample = SAMPLE_SPACING + slot_for(self->out->samples.count) % SAMPLE_SPACING;
}

static inline u32 node_of_callers(const struct summarizer *self, size_t depth)
{
    return depth && !self->options.leaves_only ? self->stack.frames.items[depth - 1].node : NO_ID;
}

/* Applies a transfer that is none of the usual ones. Returns NO_ID if the summary must end. */
static __attribute__((noinline)) unsigned
arrive_slowly(struct summarizer *self, struct node_finder finder, const struct pt_step *step)
{
    struct call_stack *stack = &self->stack;
    if (call_stack_needs_outer_frames(stack, step->first, step->runtime_addr))
        return NO_ID;
    unsigned arrival = call_stack_arrive(stack, step->first, step->runtime_addr);
    if (stack->transfer == TRANSFER_CALL) {
        struct stack_frame *frame = vec_last(&stack->frames);
        frame->node =
            find_node(finder, node_of_callers(self, stack->frames.count - 1), frame->block);
        finder.nodes[frame->node].call = frame->block;
    }
    return arrival;
}

/*
 * Adds steps of code to the open summary, and returns the first that it could not add. This is the
 * hot loop, so the state of the stack is in local variables, and the usual transfers are applied
 * here. Without `is_detailed` it only counts nodes.
 */
static ALWAYS_INLINE const struct pt_step *add_steps_as(struct summarizer *self,
                                                        const struct pt_step *step,
                                                        const struct pt_step *end, bool is_detailed)
{
    struct summary *summary = vec_last(&self->out->list);
    struct call_stack *stack = &self->stack;
    vec_reserve(&self->out->nodes, 2 * (size_t)(end - step));
    vec_reserve(&stack->frames, (size_t)(end - step) + 1);
    struct node_finder finder = {self->out, self->out->nodes.items, self->index->nodes,
                                 summary->nodes.first};
    struct stack_frame *frames = stack->frames.items;
    size_t depth = stack->frames.count;
    u32 callers = node_of_callers(self, depth), leaf = summary->leaf;
    u32 no_callers = self->options.leaves_only ? NO_ID : 0;
    struct stack_frame from = stack->from;
    enum transfer transfer = stack->transfer;

    for (; step < end; step++) {
        struct pt_block *to = step->first;
        if (is_detailed && time_window_has(self->options.window, self->time) != self->is_in_window)
            break;
        bool enters = false;
        if (transfer == TRANSFER_CALL && to->info.starts_function) {
            frames[depth++] = (struct stack_frame){from.return_addr, from.block, .node = leaf};
            finder.nodes[leaf].call = from.block;
            callers = leaf | no_callers;
            enters = true;
        } else if (transfer == TRANSFER_RETURN && depth &&
                   frames[depth - 1].return_addr == step->runtime_addr) {
            callers = finder.nodes[frames[--depth].node].parent;
        } else if (unlikely(!call_stack_is_unaffected(transfer, from.block, to))) {
            stack->frames.count = depth;
            stack->from = from;
            stack->transfer = transfer;
            unsigned arrival = arrive_slowly(self, finder, step);
            if (arrival == NO_ID)
                break;
            depth = stack->frames.count;
            callers = node_of_callers(self, depth);
            enters = arrival & ARRIVAL_ENTERS;
        }

        struct trace_counts counts = trace_counts_of_step(step, enters);
        leaf = find_node(finder, callers, to);
        trace_counts_add(&finder.nodes[leaf].counts, &counts);
        if (is_detailed && self->options.has_edges && transfer != TRANSFER_NONE)
            count_edge(self, summary->edges.first,
                       (struct summary_edge){from.block, to, from.return_addr, step->runtime_addr,
                                             .count = 1});
        if (is_detailed && self->options.has_samples) {
            trace_counts_add(&summary->total, &counts);
            if (unlikely((self->until_sample -= step->instructions) < 0))
                add_sample(self, summary, leaf);
        }
        if (is_detailed)
            self->time += step->nanoseconds;
        transfer = transfer_after(step);
        from = frame_after(step);
    }
    stack->frames.count = depth;
    stack->from = from;
    stack->transfer = transfer;
    summary->leaf = leaf;
    return step;
}

static const struct pt_step *add_steps(struct summarizer *self, const struct pt_step *step,
                                       const struct pt_step *end)
{
    const struct summary_options *options = &self->options;
    bool has_bounds = options->window.start || options->window.end != UINT64_MAX;
    return options->has_edges || options->has_samples || has_bounds
               ? add_steps_as(self, step, end, true)
               : add_steps_as(self, step, end, false);
}

static void add_code(struct summarizer *self, const struct pt_step *step, const struct pt_step *end)
{
    const struct summaries *out = self->out;
    while (step < end) {
        if (!self->is_open)
            open_summary(self, step);
        const struct pt_step *stop = step + MIN(end - step, STEPS_PER_CHECK);
        step = add_steps(self, step, stop);
        const struct summary *summary = vec_last(&out->list);
        if (step < stop || out->nodes.count - summary->nodes.first > SUMMARY_LIMIT ||
            out->edges.count - summary->edges.first > SUMMARY_LIMIT)
            summarizer_end(self);
    }
}

/*
 * Every PSB gives a context mark, but usually the same thread just runs on. The mark is still
 * needed after a fork, since the consumer must stop there to copy the parent's stack.
 */
static bool runs_on(const struct summarizer *self, const struct pt_context_change *change,
                    const struct pt_step *next)
{
    const struct pt_steps *kept = &self->out->steps;
    if (!self->is_open || !kept->context_changes.count || next->kind != STEP_CODE)
        return false;
    const struct pt_context_change *last = vec_last(&kept->context_changes);
    return last->exec_context.timeslice == change->exec_context.timeslice &&
           last->exec_context.pid == change->exec_context.pid &&
           last->exec_context.comm == change->exec_context.comm &&
           vec_count_up_to(&self->trace->forks, last->time) ==
               vec_count_up_to(&self->trace->forks, change->time) &&
           call_stack_can_reach(&self->stack, next->runtime_addr);
}

static void add_mark(struct summarizer *self, const struct pt_steps *steps, size_t at)
{
    struct pt_steps *kept = &self->out->steps;
    struct pt_step mark = steps->list.items[at];
    if (mark.kind == STEP_CONTEXT) {
        struct pt_context_change change = steps->context_changes.items[mark.index];
        if (at + 1 < steps->list.count && runs_on(self, &change, &steps->list.items[at + 1])) {
            self->time = change.time;
            return;
        }
        summarizer_end(self);
        self->time = change.time;
        change.step = kept->list.count;
        mark.index = kept->context_changes.count;
        vec_push(&kept->context_changes, change);
    } else if (mark.kind == STEP_GAP) {
        vec_push(&kept->gaps, steps->gaps.items[mark.index]);
        mark.index = kept->gaps.count - 1;
    }
    summarizer_end(self);
    vec_push(&kept->marks, kept->list.count);
    vec_push(&kept->list, mark);
}

void summarizer_add(struct summarizer *self, const struct pt_steps *steps)
{
    self->out->steps.segments += steps->segments;
    self->out->steps.uncertain_regions += steps->uncertain_regions;
    for (size_t at = 0, end; at < steps->list.count; at = end) {
        bool is_code = steps->list.items[at].kind == STEP_CODE;
        end = is_code ? pt_steps_end_of_code(steps, at) : at + 1;
        if (is_code)
            add_code(self, &steps->list.items[at], &steps->list.items[end]);
        else
            add_mark(self, steps, at);
    }
}
