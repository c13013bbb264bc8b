#include "load/pt/summary/repeat_uses.h"

#define REPEATS_AT_ONCE ((ptrdiff_t)64)

static inline u64 use_key(const struct pt_step *repeat, u32 callers)
{
    return (u64)repeat->index << 32 | callers;
}

/* The first use. */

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
    const struct pt_repeat *repeat = &self->repeats->list.items[use->key >> 32];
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
    use->jumps_from = use->transfer == TRANSFER_JUMP ? last->last->info.function : 0;
    return is_ordinary;
}

static __attribute__((noinline)) void add_use(struct open_summary *self, const struct pt_step *step,
                                              bool enters, u32 *slot)
{
    struct repeat_use use = {.key = use_key(step, callers_at(self, self->stack.frames.count)),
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

/* Later uses. */

/* The open summary's frames, with their number in a register. */
struct frames {
    struct stack_frame *items;
    size_t count;
};

/* Several calls can have the same node, so equal callers need not have equal return addresses. */
static ALWAYS_INLINE bool can_pop(const struct open_summary *self, const struct repeat_use *use,
                                  struct frames frames)
{
    for (u32 i = 0; i < use->pop_count; i++) {
        if (unlikely(i == frames.count) ||
            unlikely(frames.items[frames.count - 1 - i].return_addr !=
                     self->repeated_frames.items[use->first_frame + i].return_addr))
            return false;
    }
    return true;
}

/* Returns NULL if there is none, and then sets `free_slot` if the index has room for it. */
static ALWAYS_INLINE struct repeat_use *find_use(struct open_summary *self,
                                                 const struct pt_step *step, struct frames frames,
                                                 u32 **free_slot)
{
    u64 key = use_key(step, frames.count ? frames.items[frames.count - 1].node : NO_ID);
    u32 first = first_probe(key), probe = first;
    do {
        u32 *slot = &self->index->uses[probe];
        if (unlikely(*slot <= self->earlier_uses)) {
            *free_slot = slot;
            break;
        }
        struct repeat_use *use = &self->uses.items[*slot - self->earlier_uses - 1];
        if (use->key == key && can_pop(self, use, frames))
            return use;
    } while ((probe = next_probe(probe)) != (first + REPEAT_PROBE_LIMIT) % INDEX_SIZE);
    return NULL;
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

static ALWAYS_INLINE void add_details(struct open_summary *self, const struct repeat_use *use,
                                      const struct pt_step *step, bool enters)
{
    if (is_divided(self, step))
        divide_time(self, use, step);
    if (self->options.has_samples) {
        trace_counts_add(&self->summary.total,
                         &(struct trace_counts){.of = {[TRACE_INSTRUCTIONS] = step->instructions,
                                                       [TRACE_BRANCHES] = use->branches,
                                                       [TRACE_TIME] = step->nanoseconds,
                                                       [TRACE_CYCLES] = step->cycles,
                                                       [TRACE_CALLS] = enters + use->inner_calls}});
        self->until_sample -= step->instructions;
    }
    self->time += step->nanoseconds;
}

static ALWAYS_INLINE void use_again(struct open_summary *self, struct repeat_use *use,
                                    const struct pt_step *step, bool enters, struct frames *frames)
{
    use->count++;
    use->calls += enters;
    use->duration.nanoseconds += step->nanoseconds;
    use->duration.cycles += step->cycles;
    frames->count -= use->pop_count;
    for (u32 i = 0; i < use->push_count; i++)
        frames->items[frames->count++] =
            self->repeated_frames.items[use->first_frame + use->pop_count + i];
}

/* Whether the stack would stay as it is, so that arrive() can be left out. */
static ALWAYS_INLINE bool is_plain_jump(const struct open_summary *self,
                                        const struct repeat_use *from, const struct pt_block *to,
                                        bool is_detailed)
{
    return from->jumps_from && to->info.function &&
           (to->info.function != from->jumps_from) == to->info.starts_function &&
           (!is_detailed || self->state == SUMMARY_OPEN);
}

/*
 * Most repeats end in an indirect jump, after which another follows. That leaves the stack as it
 * is, so this loop goes on for as long as it holds, and notes only the last transfer.
 */
static ALWAYS_INLINE const struct pt_step *add_repeats(struct open_summary *self,
                                                       const struct pt_step *step,
                                                       const struct pt_step *end, bool enters,
                                                       bool is_detailed)
{
    /* Each repeat pushes fewer frames than the ring of return addresses holds. */
    end = step + MIN(end - step, REPEATS_AT_ONCE);
    vec_reserve(&self->stack.frames, REPEATS_AT_ONCE * PT_RETURN_DEPTH);
    struct frames frames = {self->stack.frames.items, self->stack.frames.count};
    const struct repeat_use *last = NULL;
    u32 *free_slot = NULL;
    bool must_take_apart = false;
    for (;;) {
        bool has_sample =
            is_detailed && self->options.has_samples && self->until_sample < step->instructions;
        struct repeat_use *use = has_sample ? NULL : find_use(self, step, frames, &free_slot);
        if ((must_take_apart = !use))
            break;
        use_again(self, use, step, enters, &frames);
        if (is_detailed)
            add_details(self, use, step, enters);
        last = use;
        if (++step == end || step->kind != STEP_REPEAT ||
            !is_plain_jump(self, use, step->first, is_detailed))
            break;
        enters = step->first->info.starts_function;
        if (is_detailed && self->options.has_edges)
            count_edge(self, use->last, use->end_addr, step, 1);
    }
    self->stack.frames.count = frames.count;
    if (last) {
        call_stack_leave_block(&self->stack, last->transfer, last->last, last->end_addr);
        self->summary.leaf = last->leaf;
    }
    if (must_take_apart)
        add_use(self, step++, enters, free_slot);
    return step;
}

const struct pt_step *repeat_uses_add(struct open_summary *self, const struct pt_step *step,
                                      const struct pt_step *end, bool enters)
{
    return self->is_detailed ? add_repeats(self, step, end, enters, true)
                             : add_repeats(self, step, end, enters, false);
}
