#include "load/pt/count/timeline.h"

#define EXACT_SAMPLES 500000

/* An exact timeline makes one thread count every step, which takes long for more than these. */
#define CONTINUING_STEP_LIMIT 8000000

/* A thinned sample has at least the instructions so far, divided by this. */
#define THINNING_DIVISOR 65536

static bool can_join(const struct trace_timeline *self, const struct trace_timed_sample *last,
                     struct trace_stack stack, u64 time)
{
    return last->stack.callers == stack.callers && last->stack.code_id == stack.code_id &&
           last->position + 1 == self->sample_count && (last->time == time || !self->has_clock);
}

void trace_timeline_flush(struct trace_timeline *self, struct trace_tree *tree,
                          struct pending_counts *pending, u64 time)
{
    if (!pending->counts.of[TRACE_INSTRUCTIONS] && !pending->counts.of[TRACE_CALLS])
        return;
    if (tree->timed_samples.count &&
        can_join(self, vec_last(&tree->timed_samples), pending->stack, time))
        trace_counts_add(&vec_last(&tree->timed_samples)->counts, &pending->counts);
    else
        vec_push(&tree->timed_samples, {.time = time,
                                        .position = self->sample_count++,
                                        .stack = pending->stack,
                                        .counts = pending->counts});
    pending->counts = (struct trace_counts){0};
}

void trace_timeline_offer(struct trace_timeline *self, struct trace_tree *tree,
                          struct pending_counts *pending, u64 time, u64 instructions)
{
    self->is_thinned =
        !self->keeps_every_step && (self->sample_count - self->continuing_samples > EXACT_SAMPLES ||
                                    self->continuing_steps >= CONTINUING_STEP_LIMIT);
    if (!self->is_thinned ||
        pending->counts.of[TRACE_INSTRUCTIONS] > instructions / THINNING_DIVISOR)
        trace_timeline_flush(self, tree, pending, time);
}

bool trace_timeline_continue(struct trace_timeline *self, struct trace_tree *tree,
                             struct trace_stack stack, const struct trace_counts *counts, u64 time)
{
    struct trace_timed_sample *last =
        tree->timed_samples.count && !self->is_thinned ? vec_last(&tree->timed_samples) : NULL;
    if (!last || last->position + 1 != self->sample_count || last->stack.callers != stack.callers ||
        last->time + last->counts.of[TRACE_TIME] != time ||
        self->continuing_steps >= CONTINUING_STEP_LIMIT)
        return false;
    self->continuing_steps++;
    if (!self->keeps_every_step || can_join(self, last, stack, time)) {
        trace_counts_add(&last->counts, counts);
        return true;
    }
    self->continuing_samples++;
    vec_push(&tree->timed_samples, {.time = time,
                                    .position = self->sample_count++,
                                    .is_continuation = true,
                                    .stack = stack,
                                    .counts = *counts});
    return true;
}

void trace_timeline_join_continuations(struct trace_tree *tree)
{
    struct trace_timed_sample *samples = tree->timed_samples.items;
    size_t count = 0;
    vec_foreach (sample, &tree->timed_samples) {
        if (sample->is_continuation)
            trace_counts_add(&samples[count - 1].counts, &sample->counts);
        else
            samples[count++] = *sample;
    }
    tree->timed_samples.count = count;
}
