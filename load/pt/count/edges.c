#include "load/pt/count/edges.h"

static u32 first_raw_frame(const struct edge_counter *self, struct pt_block *block)
{
    size_t unused;
    return *code_id_raw_frames(self->code_ids, code_id_of_leaf(self->code_ids, block), &unused);
}

static struct edge_key key_of(const struct edge_counter *self, const struct summary_edge *edge,
                              u32 sample_key)
{
    struct pt_block *from = edge->from;
    size_t count;
    u32 from_id = code_id_of_leaf(self->code_ids, from), to = first_raw_frame(self, edge->to);
    const u32 *from_raw_frames = code_id_raw_frames(self->code_ids, from_id, &count);
    bool addresses = self->plan->frames.traced_addresses;
    return (struct edge_key){
        .from_addr = addresses ? edge->from_end - from->code->lengths[from->count - 1] : 0,
        .to_addr = addresses ? edge->to_addr : 0,
        .from = from_raw_frames[count - 1],
        .to = to,
        .kind = from->kind,
        .context = sample_key,
    };
}

void edge_counter_add_summed(const struct edge_counter *self, const struct summary_edge *edge,
                             u32 sample_key)
{
    struct edge_key key = key_of(self, edge, sample_key);
    table_entry(&self->tables->edges, &key)->counts.entries += edge->count;
}

static void add_branch(const struct edge_counter *self, struct edge_key key, u64 time)
{
    struct branch_tables *tables = self->tables;
    u32 edge = table_intern(&tables->edges, &key);
    tables->edges.items[edge].counts.entries++;
    if (self->plan->branches.log) {
        vec_push(&tables->log, {time, tables->log.count, key.context,
                                .first = tables->entries.count, .count = 1});
        vec_push(&tables->entries, {key.from, .edge = edge});
    }
}

static void extend_range(const struct edge_counter *self, struct open_range *range,
                         const struct pt_step *step, u32 sample_key)
{
    if (!open_range_leads_to(range, step)) {
        u32 to = first_raw_frame(self, step->first);
        u32 skipped = raw_frames_intern(self->code_ids->raw_frames,
                                        (struct raw_frame_key){.role = RAW_FRAME_SKIPPED});
        open_range_begin(range, self->tables,
                         (struct edge_key){.from = skipped, .to = to, .context = sample_key},
                         step->runtime_addr);
    }
    open_range_extend(range, self->tables, step);
}

void edge_counter_add_step(const struct edge_counter *self, const struct call_stack *stack,
                           const struct pt_step *step, u32 sample_key, u64 time,
                           struct open_range *range)
{
    if (stack->transfer > TRANSFER_NONE && stack->transfer != TRANSFER_UNTRACED &&
        stack->from.position == AT_BLOCK_END) {
        struct summary_edge edge = {stack->from.block, step->first, stack->from.return_addr,
                                    step->runtime_addr, .count = 1};
        struct edge_key key = key_of(self, &edge, sample_key);
        if (self->plan->branches.ranges)
            open_range_begin(range, self->tables, key, step->runtime_addr);
        else
            add_branch(self, key, time);
    }
    if (self->plan->branches.ranges && step->kind == STEP_CODE)
        extend_range(self, range, step, sample_key);
}
