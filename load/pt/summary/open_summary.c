#include "load/pt/summary/open_summary.h"

#include "load/pt/summary/counting.h"
#include "load/pt/summary/repeat_uses.h"

/* Samples are this many instructions apart, plus up to as many again so that loops do not alias. */
#define SAMPLE_SPACING 384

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
}

u32 open_summary_add_node(struct open_summary *self, u32 parent, struct pt_block *block)
{
    vec_reserve(&self->out->nodes, 1);
    u32 node = self->out->nodes.count++;
    self->out->nodes.items[node] =
        (struct summary_node){.parent = parent, .group = block->group, .block = block};
    check_size(self, node - self->summary.nodes.first);
    return node;
}

void open_summary_add_sample(struct open_summary *self)
{
    vec_push(&self->out->samples, {self->time, self->summary.leaf, self->summary.total});
    self->until_sample = SAMPLE_SPACING + first_probe(self->out->samples.count) % SAMPLE_SPACING;
}

void open_summary_end(struct open_summary *self)
{
    if (self->state == SUMMARY_CLOSED)
        return;
    repeat_uses_end(self);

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
    for (u32 i = summary->nodes.first; i < summary->nodes.end; i++) {
        struct summary_node *node = &out->nodes.items[i];
        node->child_count = 0;
        if (node->parent != NO_ID)
            out->nodes.items[node->parent].child_count++;
        if (!self->options.has_samples)
            trace_counts_add(&summary->total, &node->counts);
    }
    vec_push(&out->list, *summary);
    self->state = SUMMARY_CLOSED;
}

void open_summary_begin(struct open_summary *self, const struct pt_step *step)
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

u32 open_summary_arrive_slowly(struct open_summary *self, const struct pt_step *step)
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

void open_summary_add(struct open_summary *self, const struct pt_step *first,
                      const struct pt_step *end)
{
    if (self->is_detailed)
        add_steps(self, first, end, true);
    else
        add_steps(self, first, end, false);
}
