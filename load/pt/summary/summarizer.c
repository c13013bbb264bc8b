#include "load/pt/summary/summarizer.h"

#include "load/pt/summary/repeat_uses.h"

#define FULL_SIZE (32 * MIB)
#define FULL_STEP_COUNT BIT(31) /* so that a repeat's count of uses fits 32 bits */

void summarizer_deinit(struct summarizer *self)
{
    open_summary_deinit(&self->open);
}

void summarizer_begin(struct summarizer *self, struct summaries *out,
                      const struct summary_options *options, const struct perf_trace *trace)
{
    self->trace = trace;
    self->step_count = 0;
    pt_steps_clear(&out->steps);
    out->list.count = out->nodes.count = out->edges.count = 0;
    out->samples.count = out->frames.count = 0;
    open_summary_reset(&self->open, out, options, trace->settings.times_each_step);
}

void summarizer_end(struct summarizer *self)
{
    open_summary_end(&self->open);
}

bool summarizer_is_full(const struct summarizer *self)
{
    const struct summaries *out = self->open.out;
    size_t entries = out->steps.list.count + out->nodes.count + out->edges.count +
                     out->samples.count + out->frames.count;
    return entries * sizeof(struct summary_node) + out->list.count * sizeof(struct summary) >
               FULL_SIZE ||
           self->step_count > FULL_STEP_COUNT;
}

/*
 * Every PSB gives a context mark, but usually the same thread just runs on. The mark is still
 * needed after a fork, since the consumer must stop there to copy the parent's stack.
 */
static bool runs_on(const struct summarizer *self, const struct pt_context_change *change,
                    const struct pt_step *next)
{
    const struct pt_steps *kept = &self->open.out->steps;
    if (self->open.state == SUMMARY_CLOSED || !kept->context_changes.count || pt_step_is_mark(next))
        return false;
    const struct pt_context_change *last = vec_last(&kept->context_changes);
    return last->exec_context.timeslice == change->exec_context.timeslice &&
           last->exec_context.pid == change->exec_context.pid &&
           last->exec_context.comm == change->exec_context.comm &&
           vec_count_up_to(&self->trace->forks, last->time) ==
               vec_count_up_to(&self->trace->forks, change->time) &&
           call_stack_can_reach(&self->open.stack, next->runtime_addr);
}

static void add_mark(struct summarizer *self, const struct pt_steps *steps, size_t at)
{
    struct pt_steps *kept = &self->open.out->steps;
    struct pt_step mark = steps->list.items[at];
    if (mark.kind == STEP_CONTEXT) {
        struct pt_context_change change = steps->context_changes.items[mark.index];
        if (at + 1 < steps->list.count && runs_on(self, &change, &steps->list.items[at + 1])) {
            self->open.time = change.time;
            return;
        }
        summarizer_end(self);
        self->open.time = change.time;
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

static ALWAYS_INLINE void add_steps(struct open_summary *self, const struct pt_step *step,
                                    const struct pt_step *end, bool is_detailed)
{
    while (step < end) {
        bool enters = arrive(self, step, is_detailed);
        if (step->kind == STEP_REPEAT) {
            step = repeat_uses_add(self, step, end, enters);
        } else {
            count_step(self, step, enters, (struct pt_duration){step->nanoseconds, step->cycles},
                       is_detailed);
            step++;
        }
    }
}

static void add_code(struct open_summary *self, const struct pt_step *first,
                     const struct pt_step *end)
{
    if (self->is_detailed)
        add_steps(self, first, end, true);
    else
        add_steps(self, first, end, false);
}

void summarizer_add(struct summarizer *self, const struct pt_steps *steps)
{
    self->step_count += steps->list.count;
    self->open.repeats = steps->repeats;
    self->open.intervals = steps->intervals.items;
    self->open.out->steps.segments += steps->segments;
    self->open.out->steps.uncertain_regions += steps->uncertain_regions;
    for (size_t at = 0, end; at < steps->list.count; at = end) {
        bool is_code = !pt_step_is_mark(&steps->list.items[at]);
        end = is_code ? pt_steps_end_of_code(steps, at) : at + 1;
        if (is_code)
            add_code(&self->open, &steps->list.items[at], &steps->list.items[end]);
        else
            add_mark(self, steps, at);
    }
}
