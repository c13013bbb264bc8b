/*
 * The summary that is being built, and how one step is added to it: arrive(), then count_step().
 * Those are inlined into the hot loops, where `is_detailed` is a constant. Without it they leave
 * out times, edges and samples.
 */
#pragma once

#include "load/pt/summary/summaries.h"
#include "parser/pt/repeats.h"

/* With this size, the nodes of a summary and their index fit a core's cache. */
#define INDEX_BITS 14
#define INDEX_SIZE (1u << INDEX_BITS)

/* A summary ends at this many nodes, edges or uses, which keeps each index about half empty. */
#define SUMMARY_LIMIT (INDEX_SIZE / 2)

#define NEEDS_NEW_SUMMARY UINT32_MAX

/*
 * Open addressing from a hash to the number of a node, an edge or a use, counting from 1. A slot
 * that refers to an earlier summary counts as free, so a new summary need not clear anything.
 */
struct summary_index {
    u32 nodes[INDEX_SIZE], edges[INDEX_SIZE], uses[INDEX_SIZE];
};

/* A repeat that ran with certain callers, and what it did to the stack. */
struct repeat_use {
    u64 key; /* the repeat's index in the upper half, and the node of its callers in the lower */
    u32 count, calls; /* how often it ran again, and how often its first step then began a call */
    struct pt_duration duration; /* of all the times that it ran again */
    u32 first_step;              /* in `repeated_steps` */
    u32 first_frame; /* in `repeated_frames`: those that it popped, and then those that it pushed */
    u32 branches;
    u8 pop_count, push_count, step_count;
    u8 inner_calls; /* how many of its other steps begin a call */

    /* These describe its last step. */
    u8 transfer;
    u32 leaf;
    struct pt_block *last;
    u64 end_addr;
    u64 jumps_from; /* its function, if that is known and it ends in a jump; otherwise 0 */
};

struct repeated_step {
    u32 node;
    bool enters;
};

/* What a repeat had run by the end of one of its steps. */
struct repeated_time {
    u64 instructions;
    struct pt_duration duration; /* summed over all the times that it ran again */
};

/* A zeroed one is ready for open_summary_reset(). */
struct open_summary {
    struct summary_options options;
    struct summaries *out;
    const struct pt_repeats *repeats;
    const struct pt_interval *intervals;
    bool times_each_step; /* otherwise a repeat's last step gets all of its time */
    bool is_detailed;     /* it needs times, edges or samples */
    struct summary_index *index;
    u64 time;         /* of the next step */
    i64 until_sample; /* instructions */

    enum { SUMMARY_CLOSED, SUMMARY_OPEN, SUMMARY_FULL } state;
    bool is_in_window;
    struct summary summary;
    struct call_stack stack; /* only the frames that the summary has pushed */

    /* load/pt/summary/repeat_uses fills these in, and they are counted when the summary ends. */
    VEC(struct repeat_use) uses;
    u32 earlier_uses; /* how many uses the earlier summaries had */
    VEC(struct repeated_step) repeated_steps;
    VEC(struct repeated_time) repeated_times; /* beside `repeated_steps`, with `times_each_step` */
    VEC(struct stack_frame) repeated_frames;
};

void open_summary_deinit(struct open_summary *open);

/* Prepares for adding summaries to `out`, which must be empty. */
void open_summary_reset(struct open_summary *open, struct summaries *out,
                        const struct summary_options *options, bool times_each_step);

/* Ends the summary, if one is open. */
void open_summary_end(struct open_summary *open);

/* The slow paths. */
void open_summary_begin(struct open_summary *open, const struct pt_step *step);
u32 open_summary_add_node(struct open_summary *open, u32 parent, struct pt_block *block);
void open_summary_add_sample(struct open_summary *open);

/* Returns the flags of call_stack_arrive(), or NEEDS_NEW_SUMMARY. */
u32 open_summary_arrive_slowly(struct open_summary *open, const struct pt_step *step);

static inline u32 first_probe(u64 key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INDEX_BITS);
}

static inline u32 next_probe(u32 probe)
{
    return (probe + 1) % INDEX_SIZE;
}

static inline void check_size(struct open_summary *self, size_t count)
{
    if (count > SUMMARY_LIMIT)
        self->state = SUMMARY_FULL;
}

static ALWAYS_INLINE u32 find_node(struct open_summary *self, u32 parent, struct pt_block *block)
{
    for (u32 probe = first_probe((u64)block->group << 32 | parent);; probe = next_probe(probe)) {
        u32 *slot = &self->index->nodes[probe];
        if (unlikely(*slot <= self->summary.nodes.first))
            *slot = open_summary_add_node(self, parent, block) + 1;
        const struct summary_node *node = &self->out->nodes.items[*slot - 1];
        if (node->parent == parent && node->group == block->group)
            return *slot - 1;
    }
}

static ALWAYS_INLINE void count_edge(struct open_summary *self, struct pt_block *from, u64 from_end,
                                     const struct pt_step *to, u64 count)
{
    struct summaries *out = self->out;
    for (u32 probe = first_probe(from_end << 24 ^ to->runtime_addr);; probe = next_probe(probe)) {
        u32 *slot = &self->index->edges[probe];
        if (unlikely(*slot <= self->summary.edges.first)) {
            vec_push(&out->edges, {from, to->first, from_end, to->runtime_addr, .count = 0});
            *slot = out->edges.count;
            check_size(self, *slot - self->summary.edges.first);
        }
        struct summary_edge *edge = &out->edges.items[*slot - 1];
        if (edge->from == from && edge->to == to->first && edge->from_end == from_end &&
            edge->to_addr == to->runtime_addr) {
            edge->count += count;
            return;
        }
    }
}

static inline u32 callers_at(const struct open_summary *self, size_t depth)
{
    return depth ? self->stack.frames.items[depth - 1].node : NO_ID;
}

static inline void note_call(struct open_summary *self, u32 node)
{
    struct stack_frame *frame = vec_last(&self->stack.frames);
    self->out->nodes.items[node].call = frame->block;
    frame->node = self->options.leaves_only ? NO_ID : node;
}

/* Applies the transfer to a step. Returns whether this summary is to count a call for it. */
static ALWAYS_INLINE bool arrive(struct open_summary *self, const struct pt_step *step,
                                 bool is_detailed)
{
    struct call_stack *stack = &self->stack;
    enum transfer transfer = stack->transfer;
    unsigned arrival;
    if (unlikely(self->state != SUMMARY_OPEN) ||
        (is_detailed && time_window_has(self->options.window, self->time) != self->is_in_window))
        arrival = NEEDS_NEW_SUMMARY;
    else if (unlikely(!call_stack_arrive_quickly(stack, step->first, step->runtime_addr, &arrival)))
        arrival = open_summary_arrive_slowly(self, step);
    else if (transfer == TRANSFER_CALL)
        note_call(self, self->summary.leaf);

    if (unlikely(arrival == NEEDS_NEW_SUMMARY)) {
        open_summary_begin(self, step);
        return false;
    }
    if (is_detailed && self->options.has_edges && transfer != TRANSFER_NONE)
        count_edge(self, stack->from.block, stack->from.return_addr, step, 1);
    return arrival & ARRIVAL_ENTERS;
}

static ALWAYS_INLINE void count_step(struct open_summary *self, const struct pt_step *step,
                                     bool enters, struct pt_duration duration, bool is_detailed)
{
    struct trace_counts counts = {.of = {[TRACE_INSTRUCTIONS] = step->instructions,
                                         [TRACE_BRANCHES] = step->branches,
                                         [TRACE_TIME] = duration.nanoseconds,
                                         [TRACE_CYCLES] = duration.cycles,
                                         [TRACE_CALLS] = enters}};
    u32 leaf = find_node(self, callers_at(self, self->stack.frames.count), step->first);
    trace_counts_add(&self->out->nodes.items[leaf].counts, &counts);
    self->summary.leaf = leaf;
    if (is_detailed && self->options.has_samples) {
        trace_counts_add(&self->summary.total, &counts);
        if (unlikely((self->until_sample -= step->instructions) < 0))
            open_summary_add_sample(self);
    }
    if (is_detailed)
        self->time += duration.nanoseconds;
    call_stack_leave(&self->stack, step);
}

static inline void add_duration(struct trace_counts *counts, struct pt_duration end,
                                struct pt_duration start)
{
    counts->of[TRACE_TIME] += end.nanoseconds - start.nanoseconds;
    counts->of[TRACE_CYCLES] += end.cycles - start.cycles;
}
