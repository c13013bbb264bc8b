#include "load/pt/summary/open_summary.h"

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

static void count_use(struct open_summary *self, const struct repeat_use *use)
{
    const struct pt_repeat *repeat = &self->repeats->list.items[use->key >> 32];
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

static void count_uses(struct open_summary *self)
{
    vec_foreach (use, &self->uses) {
        if (use->count)
            count_use(self, use);
    }
    self->earlier_uses += self->uses.count;
    self->uses.count = self->repeated_frames.count = 0;
    self->repeated_steps.count = self->repeated_times.count = 0;
}

void open_summary_end(struct open_summary *self)
{
    if (self->state == SUMMARY_CLOSED)
        return;
    count_uses(self);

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
