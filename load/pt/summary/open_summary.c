#include "load/pt/summary/open_summary.h"

/* With this size, the nodes of a summary and their index fit a core's cache. */
#define INDEX_BITS 14
#define INDEX_SIZE (1u << INDEX_BITS)

/* A summary ends at this many nodes, edges or uses, which keeps each index about half empty. */
#define SUMMARY_LIMIT (INDEX_SIZE / 2)

/* Samples are this many instructions apart, plus up to as many again so that loops do not alias. */
#define SAMPLE_SPACING 384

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
    u32 callers, repeat;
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

void open_summary_deinit(struct open_summary *self)
{
    free(self->index);
    call_stack_deinit(&self->stack);
    vec_deinit(&self->uses);
    vec_deinit(&self->repeated_steps);
    vec_deinit(&self->repeated_times);
    vec_deinit(&self->repeated_frames);
}

void open_summary_reset(struct open_summary *self, struct summaries *out,
                        const struct summary_options *options, bool times_each_step)
{
    self->options = *options;
    self->times_each_step = times_each_step;
    self->is_detailed = times_each_step || options->has_edges || options->has_samples;
    self->out = out;
    self->until_sample = self->earlier_uses = 0;
    self->index = self->index ? self->index : mem_alloc(1, sizeof *self->index);
    memset(self->index, 0, sizeof *self->index);
    vec_reserve(&self->repeated_frames, 1);
}

/* Counting. */

static inline u32 first_probe(u64 key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - INDEX_BITS);
}

static inline u32 next_probe(u32 probe)
{
    return (probe + 1) % INDEX_SIZE;
}

static void check_size(struct open_summary *self, size_t count)
{
    if (count > SUMMARY_LIMIT)
        self->state = SUMMARY_FULL;
}

static u32 add_node(struct open_summary *self, u32 parent, struct pt_block *block)
{
    vec_reserve(&self->out->nodes, 1);
    u32 node = self->out->nodes.count++;
    self->out->nodes.items[node] = (struct summary_node){parent, block->group, .block = block};
    check_size(self, node - self->summary.nodes.first);
    return node;
}

static ALWAYS_INLINE u32 find_node(struct open_summary *self, u32 parent, struct pt_block *block)
{
    for (u32 probe = first_probe((u64)block->group << 32 | parent);; probe = next_probe(probe)) {
        u32 *slot = &self->index->nodes[probe];
        if (unlikely(*slot <= self->summary.nodes.first))
            *slot = add_node(self, parent, block) + 1;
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

static void add_sample(struct open_summary *self)
{
    vec_push(&self->out->samples, {self->time, self->summary.leaf, self->summary.total});
    self->until_sample = SAMPLE_SPACING + first_probe(self->out->samples.count) % SAMPLE_SPACING;
}

static void add_duration(struct trace_counts *counts, struct pt_duration end,
                         struct pt_duration start)
{
    counts->of[TRACE_TIME] += end.nanoseconds - start.nanoseconds;
    counts->of[TRACE_CYCLES] += end.cycles - start.cycles;
}

static void count_use(struct open_summary *self, const struct repeat_use *use)
{
    const struct pt_repeat *repeat = &self->repeats->list.items[use->repeat];
    const struct pt_step *steps = &self->repeats->steps.items[repeat->first_step];
    const struct repeated_step *repeated = &self->repeated_steps.items[use->first_step];
    struct summary_node *nodes = self->out->nodes.items;
    for (u32 i = 0; i < repeat->step_count; i++) {
        u64 *counts = nodes[repeated[i].node].counts.of;
        counts[TRACE_INSTRUCTIONS] += (u64)use->count * steps[i].instructions;
        counts[TRACE_BRANCHES] += (u64)use->count * steps[i].branches;
        counts[TRACE_CALLS] += !i ? use->calls : repeated[i].enters ? use->count : 0;
        if (i && self->options.has_edges && steps[i - 1].branched)
            count_edge(self, steps[i - 1].last, pt_step_end(&steps[i - 1]), &steps[i], use->count);
    }
    struct pt_duration before = {0};
    for (u32 i = 0; self->times_each_step && i + 1 < repeat->step_count; i++) {
        struct pt_duration so_far = self->repeated_times.items[use->first_step + i].duration;
        add_duration(&nodes[repeated[i].node].counts, so_far, before);
        before = so_far;
    }
    add_duration(&nodes[use->leaf].counts, use->duration, before);
}

/* Beginning and ending. */

void open_summary_end(struct open_summary *self)
{
    if (self->state == SUMMARY_CLOSED)
        return;
    vec_foreach (use, &self->uses) {
        if (use->count)
            count_use(self, use);
    }
    self->earlier_uses += self->uses.count;
    self->uses.count = self->repeated_frames.count = 0;
    self->repeated_steps.count = self->repeated_times.count = 0;

    struct summaries *out = self->out;
    struct summary *summary = &self->summary;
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
    vec_push(&out->list, *summary);
    self->state = SUMMARY_CLOSED;
}

static void begin_summary(struct open_summary *self, const struct pt_step *step)
{
    struct summaries *out = self->out;
    open_summary_end(self);
    vec_push(&out->steps.list,
             {.first = step->first, .runtime_addr = step->runtime_addr, .index = out->list.count});
    self->summary = (struct summary){.nodes.first = out->nodes.count,
                                     .edges.first = out->edges.count,
                                     .samples.first = out->samples.count,
                                     .frames.first = out->frames.count};
    self->stack.frames.count = 0;
    self->is_in_window = time_window_has(self->options.window, self->time);
    self->state = SUMMARY_OPEN;
}

/* Following the stack. Without `is_detailed`, these leave out edges, samples and the window. */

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

static __attribute__((noinline)) u32 arrive_slowly(struct open_summary *self,
                                                   const struct pt_step *step)
{
    struct call_stack *stack = &self->stack;
    if (call_stack_needs_outer_frames(stack, step->first, step->runtime_addr))
        return NEEDS_NEW_SUMMARY;
    u32 arrival = call_stack_arrive_slowly(stack, step->first, step->runtime_addr);
    if (stack->transfer == TRANSFER_CALL) /* a local call may have dropped an earlier one */
        note_call(self,
                  find_node(self, callers_at(self, stack->frames.count - 1), stack->from.block));
    return arrival;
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
        arrival = arrive_slowly(self, step);
    else if (transfer == TRANSFER_CALL)
        note_call(self, self->summary.leaf);

    if (unlikely(arrival == NEEDS_NEW_SUMMARY)) {
        begin_summary(self, step);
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
            add_sample(self);
    }
    if (is_detailed)
        self->time += duration.nanoseconds;
    call_stack_leave(&self->stack, step);
}

/* Repeats. */

static ALWAYS_INLINE bool is_divided(const struct open_summary *self, const struct pt_step *repeat)
{
    return self->times_each_step && (repeat->nanoseconds || repeat->cycles);
}

/* The time that a repeat had taken after some of its instructions. */
static struct pt_duration duration_after(const struct open_summary *self,
                                         const struct pt_step *repeat, u64 instructions)
{
    if (instructions == repeat->instructions)
        return (struct pt_duration){repeat->nanoseconds, repeat->cycles};
    if (!is_divided(self, repeat))
        return (struct pt_duration){0};
    const struct pt_interval *interval = &self->intervals[repeat->interval];
    struct pt_duration start = pt_interval_so_far(interval, repeat->earlier_instructions);
    struct pt_duration end =
        pt_interval_so_far(interval, repeat->earlier_instructions + instructions);
    return (struct pt_duration){end.nanoseconds - start.nanoseconds, end.cycles - start.cycles};
}

/*
 * Adds a repeat's steps one by one. Returns true, and completes `use`, if they only called and
 * returned in the ordinary way, so that they would do the same again.
 */
static ALWAYS_INLINE bool take_apart(struct open_summary *self, const struct pt_step *whole,
                                     struct repeat_use *use, bool enters, bool is_detailed)
{
    const struct pt_repeat *repeat = &self->repeats->list.items[use->repeat];
    const struct pt_step *step = &self->repeats->steps.items[repeat->first_step];
    const struct pt_step *last = step + repeat->step_count - 1;
    struct call_stack *stack = &self->stack;
    size_t summaries = self->out->list.count, lowest = stack->frames.count;
    struct pt_duration before = {0};
    bool is_ordinary = true;
    for (u64 instructions = 0;; step++) {
        instructions += step->instructions;
        struct pt_duration so_far =
            is_detailed ? duration_after(self, whole, instructions) : before;
        count_step(self, step, enters,
                   (struct pt_duration){so_far.nanoseconds - before.nanoseconds,
                                        so_far.cycles - before.cycles},
                   is_detailed);
        before = so_far;
        vec_push(&self->repeated_steps, {self->summary.leaf, enters});
        if (is_detailed && self->times_each_step)
            vec_push(&self->repeated_times, {.instructions = instructions});
        use->branches += step->branches;
        if (step == last)
            break;
        enum transfer transfer = stack->transfer;
        if (transfer == TRANSFER_RETURN) {
            is_ordinary &= call_stack_returns_to(stack, step[1].runtime_addr);
            if (is_ordinary && stack->frames.count == lowest) {
                vec_push(&self->repeated_frames, stack->frames.items[--lowest]);
                use->pop_count++;
            }
        }
        enters = arrive(self, step + 1, is_detailed);
        use->inner_calls += enters;
        is_ordinary &= self->out->list.count == summaries &&
                       (transfer != TRANSFER_CALL || vec_last(&stack->frames)->kind == FRAME_CALL);
    }
    add_duration(&self->out->nodes.items[self->summary.leaf].counts,
                 (struct pt_duration){whole->nanoseconds, whole->cycles}, before);
    for (; is_ordinary && lowest < stack->frames.count; use->push_count++)
        vec_push(&self->repeated_frames, stack->frames.items[lowest++]);
    use->step_count = repeat->step_count;
    use->transfer = stack->transfer;
    use->leaf = self->summary.leaf;
    use->last = last->last;
    use->end_addr = pt_step_end(last);
    return is_ordinary;
}

static __attribute__((noinline)) void add_use(struct open_summary *self, const struct pt_step *step,
                                              bool enters, u32 *slot)
{
    struct repeat_use use = {.callers = callers_at(self, self->stack.frames.count),
                             .repeat = step->index,
                             .first_step = self->repeated_steps.count,
                             .first_frame = self->repeated_frames.count};
    bool is_ordinary = self->is_detailed ? take_apart(self, step, &use, enters, true)
                                         : take_apart(self, step, &use, enters, false);
    if (is_ordinary && slot) {
        vec_push(&self->uses, use);
        *slot = self->earlier_uses + self->uses.count;
        check_size(self, self->uses.count);
    } else {
        self->repeated_steps.count = MIN(self->repeated_steps.count, use.first_step);
        self->repeated_times.count = MIN(self->repeated_times.count, use.first_step);
        self->repeated_frames.count = MIN(self->repeated_frames.count, use.first_frame);
    }
}

/* Several calls can have the same node, so equal callers need not have equal return addresses. */
static ALWAYS_INLINE bool can_pop(const struct open_summary *self, const struct repeat_use *use)
{
    const struct stack_frame *popped = &self->repeated_frames.items[use->first_frame];
    size_t depth = self->stack.frames.count;
    bool fits = use->pop_count <= depth;
    for (u32 i = 0; fits && i < use->pop_count; i++)
        fits = self->stack.frames.items[depth - 1 - i].return_addr == popped[i].return_addr;
    return fits;
}

/* This is duration_after() for each step but the last, whose time follows from the total. */
static ALWAYS_INLINE void divide_time(struct open_summary *self, const struct repeat_use *use,
                                      const struct pt_step *step)
{
    struct pt_interval interval = self->intervals[step->interval];
    u64 earlier = step->earlier_instructions;
    struct pt_duration start = pt_interval_so_far(&interval, earlier);
    struct repeated_time *time = &self->repeated_times.items[use->first_step];
    for (const struct repeated_time *last = time + use->step_count - 1; time < last; time++) {
        struct pt_duration end = pt_interval_so_far(&interval, earlier + time->instructions);
        time->duration.nanoseconds += end.nanoseconds - start.nanoseconds;
        time->duration.cycles += end.cycles - start.cycles;
    }
}

static ALWAYS_INLINE void use_again(struct open_summary *self, struct repeat_use *use,
                                    const struct pt_step *step, bool enters, bool is_detailed)
{
    use->count++;
    use->calls += enters;
    use->duration.nanoseconds += step->nanoseconds;
    use->duration.cycles += step->cycles;
    if (is_detailed && is_divided(self, step))
        divide_time(self, use, step);
    if (is_detailed && self->options.has_samples) {
        trace_counts_add(&self->summary.total,
                         &(struct trace_counts){.of = {[TRACE_INSTRUCTIONS] = step->instructions,
                                                       [TRACE_BRANCHES] = use->branches,
                                                       [TRACE_TIME] = step->nanoseconds,
                                                       [TRACE_CYCLES] = step->cycles,
                                                       [TRACE_CALLS] = enters + use->inner_calls}});
        self->until_sample -= step->instructions;
    }
    if (is_detailed)
        self->time += step->nanoseconds;

    struct call_stack *stack = &self->stack;
    const struct stack_frame *pushed =
        &self->repeated_frames.items[use->first_frame + use->pop_count];
    stack->frames.count -= use->pop_count;
    for (u32 i = 0; i < use->push_count; i++)
        vec_push(&stack->frames, pushed[i]);
    call_stack_leave_block(stack, use->transfer, use->last, use->end_addr);
    self->summary.leaf = use->leaf;
}

/* Whether a sample is due in the repeat, or the window begins or ends in it. */
static ALWAYS_INLINE bool needs_its_steps(const struct open_summary *self,
                                          const struct pt_step *repeat)
{
    struct time_window window = self->options.window;
    return (self->options.has_samples && self->until_sample < repeat->instructions) ||
           window.start - self->time - 1 < repeat->nanoseconds ||
           window.end - self->time - 1 < repeat->nanoseconds;
}

static ALWAYS_INLINE void count_repeat(struct open_summary *self, const struct pt_step *step,
                                       bool enters, bool is_detailed)
{
    if (is_detailed && needs_its_steps(self, step)) {
        add_use(self, step, enters, NULL);
        return;
    }
    u32 callers = callers_at(self, self->stack.frames.count);
    u32 probe = first_probe((u64)step->index << 32 | callers), *free_slot = NULL;
    for (u32 tries = 0; tries < REPEAT_PROBE_LIMIT; tries++, probe = next_probe(probe)) {
        u32 *slot = &self->index->uses[probe];
        if (unlikely(*slot <= self->earlier_uses)) {
            free_slot = slot;
            break;
        }
        struct repeat_use *use = &self->uses.items[*slot - self->earlier_uses - 1];
        if (use->callers == callers && use->repeat == step->index && can_pop(self, use)) {
            use_again(self, use, step, enters, is_detailed);
            return;
        }
    }
    add_use(self, step, enters, free_slot);
}

static ALWAYS_INLINE void add_steps(struct open_summary *self, const struct pt_step *step,
                                    const struct pt_step *end, bool is_detailed)
{
    for (; step < end; step++) {
        bool enters = arrive(self, step, is_detailed);
        if (step->kind == STEP_REPEAT)
            count_repeat(self, step, enters, is_detailed);
        else
            count_step(self, step, enters, (struct pt_duration){step->nanoseconds, step->cycles},
                       is_detailed);
    }
}

void open_summary_add(struct open_summary *self, const struct pt_step *first,
                      const struct pt_step *end)
{
    if (self->is_detailed)
        add_steps(self, first, end, true);
    else
        add_steps(self, first, end, false);
}
