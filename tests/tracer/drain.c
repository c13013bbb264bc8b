#include "tests/tracer/clock.h"
#include "tests/tracer/machine.h"

void report_trace(struct machine *machine, struct core *core, u64 offset, bool is_truncated)
{
    if (machine->options->snapshot_size || (offset <= core->reported && !is_truncated))
        return;
    record_aux(core_origin(machine, core), core->reported, offset - core->reported, is_truncated);
    core->reported = offset;
}

/* Writes the trace from the oldest byte that is kept, up to `end`. */
static void write_trace(struct machine *machine, struct core *core, u64 end)
{
    const struct packets *packets = &core->flow.packets;
    struct span bytes = {(const u8 *)packets->bytes.bytes, end - packets->taken};
    perf_file_trace(&machine->file, core->index, packets->taken, bytes,
                    tsc_at(machine->horizon) + 1);
}

void drain(struct machine *machine)
{
    raise_horizon(machine);
    for (struct core *core = machine->cores; core < machine->cores + machine->core_count; core++) {
        perf_file_records(&machine->file, &core->records);
        out_reset(&core->records);
        if (!machine->options->snapshot_size && core->reported > core->flow.packets.taken) {
            write_trace(machine, core, core->reported);
            packets_take(&core->flow.packets, core->reported);
        }
    }
    perf_file_end_round(&machine->file);
}

/*
 * perf pads each piece to 8 bytes with zeros, which are PAD packets only between packets. So a
 * piece either ends with a packet, or has a size that needs no padding and ends anywhere.
 */
void drain_at_watermark(struct machine *machine, struct core *core)
{
    const struct packets *packets = &core->flow.packets;
    u64 end = packets_offset(packets),
        aligned = packets->taken + round_down(packets->bytes.size, 8);
    if (machine->options->split_packets && aligned > core->reported)
        end = aligned;
    report_trace(machine, core, end, false);
    drain(machine);
    u64 chunk = machine->options->chunk;
    core->drain_at = packets_offset(packets) + 1 + chunk / 2 + machine_random(machine, chunk + 1);
}

/* What follows the first whole PSB in a snapshot can be decoded. */
static void keep_in_ledger(struct machine *machine, const struct core *core)
{
    vec_foreach (row, &machine->ledger) {
        if (row->fate == FATE_OVERWRITTEN && row->buffer == core->index &&
            row->psb_offset >= core->flow.packets.taken)
            row->fate = FATE_HELD;
    }
}

void take_snapshot(struct machine *machine)
{
    struct core *end = machine->cores + machine->core_count;
    for (struct core *core = machine->cores; core < end; core++) {
        if (core->thread)
            core_switch(machine, core, NULL);
    }
    raise_horizon(machine);
    for (struct core *core = machine->cores; core < end; core++) {
        struct packets *packets = &core->flow.packets;
        u64 head = packets_offset(packets);
        if (head == core->reported)
            continue;
        packets_take(packets, head - MIN(head, machine->options->snapshot_size));
        write_trace(machine, core, head);
        keep_in_ledger(machine, core);
        core->reported = head;
    }
    drain(machine);
}
