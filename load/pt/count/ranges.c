#include "load/pt/count/ranges.h"

void open_range_close(struct open_range *range, struct branch_tables *tables)
{
    if (range->is_open)
        table_entry(&tables->edges, &range->edge)->counts.entries++;
    range->is_open = false;
}

void open_range_begin(struct open_range *range, struct branch_tables *tables, struct edge_key edge,
                      u64 runtime_addr)
{
    open_range_close(range, tables);
    *range = (struct open_range){
        .is_open = true, .edge = edge, .start_addr = runtime_addr, .next_addr = runtime_addr};
}

void open_range_extend(struct open_range *range, struct branch_tables *tables,
                       const struct pt_step *step)
{
    const struct pt_block *last = step->last;
    range->next_addr = pt_step_end(step);
    range->edge.range_size =
        (u32)(range->next_addr - last->code->lengths[last->count - 1] - range->start_addr) + 1;
    if (step->branched && last->kind != KIND_SYSTEM_CALL && last->kind != KIND_INTERRUPT)
        open_range_close(range, tables);
}
