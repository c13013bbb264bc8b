#include "tests/tracer/machine.h"

#include "tests/tracer/clock.h"
#include "tests/tracer/fail.h"

#include <stdio.h>

/* SplitMix64. */
static u64 mix(u64 value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

u64 machine_random(struct machine *machine, u64 limit)
{
    machine->random += UINT64_C(0x9e3779b97f4a7c15);
    return (u64)((unsigned __int128)mix(machine->random) * limit >> 64);
}

/* When something that happens every `period` instructions on average is next due. */
static u64 next_due(struct machine *machine, u64 period)
{
    return period ? machine->executed + 1 + machine_random(machine, 2 * period - 1) : UINT64_MAX;
}

void machine_init(struct machine *machine, const struct options *options, const task_vec *tasks)
{
    *machine = (struct machine){.options = options, .random = options->seed};
    perf_file_init(&machine->file, options, tasks);
    machine->next_interrupt = next_due(machine, options->interrupt_period);
    machine->next_switch = next_due(machine, options->switch_period);

    machine->core_count = perf_file_buffer_count(&machine->file);
    machine->cores = NEW_ARRAY(struct core, machine->core_count);
    for (u32 i = 0; i < machine->core_count; i++) {
        machine->cores[i].index = i;
        machine->cores[i].drain_at = options->snapshot_size ? UINT64_MAX : options->chunk;
        flow_init(&machine->cores[i].flow, options);
    }
    machine->thread_count = tasks->count;
    machine->threads = NEW_ARRAY(struct thread, tasks->count);
    for (size_t i = 0; i < tasks->count; i++) {
        machine->threads[i].task = tasks->items[i];
        machine->threads[i].traced.end = options->filter.path ? 0 : UINT64_MAX;
    }

    /* perf names its child before the exec. */
    struct recording_host origin = core_origin(machine, machine->cores);
    origin.task = tasks->items[0];
    origin.time = 0;
    record_comm(origin, "perf-exec", false);
}

static void write_ledger(const struct machine *machine)
{
    FILE *file = fopen(machine->options->ledger, "w");
    size_t count = machine->ledger.count;
    if (!file || fwrite(machine->ledger.items, sizeof(struct ledger_row), count, file) != count ||
        fclose(file))
        fail("cannot write %s: %m", machine->options->ledger);
}

void machine_deinit(struct machine *machine)
{
    for (size_t i = 0; i < machine->thread_count; i++) {
        if (machine->threads[i].cores_seen && !machine->threads[i].is_dead)
            machine_exit(machine, &machine->threads[i]);
    }
    if (machine->options->snapshot_size)
        take_snapshot(machine);
    else
        drain(machine);
    perf_file_deinit(&machine->file);
    if (machine->options->ledger)
        write_ledger(machine);

    for (size_t i = 0; i < machine->core_count; i++) {
        flow_deinit(&machine->cores[i].flow);
        out_deinit(&machine->cores[i].records);
    }
    free(machine->cores);
    free(machine->threads);
    vec_deinit(&machine->ledger);
}

/* Brings a thread to where it can run its next instruction, by way of whatever is due first. */
static struct core *prepare(struct machine *machine, struct thread *thread,
                            const struct instruction *next)
{
    const struct options *options = machine->options;
    if (machine->executed >= machine->next_switch && thread->core) {
        machine->next_switch = next_due(machine, options->switch_period);
        core_switch(machine, thread->core, NULL);
    }
    struct core *core = schedule(machine, thread);
    if (machine->executed >= machine->next_interrupt) {
        machine->next_interrupt = next_due(machine, options->interrupt_period);
        core_interrupt(machine, core);
    }
    if (core->flow.loss && core->loss_left-- == 0) {
        if (core->loss_ends_in_kernel)
            core_interrupt(machine, core);
        else
            flow_end_loss(&core->flow, next->address);
    }
    if (!core->flow.in_user_mode)
        flow_resume(&core->flow, next, thread->traced);
    return core;
}

/* A loss begins just after a branch that has a packet, so that it is certain what came before. */
static void start_incident_if_due(struct machine *machine, struct core *core)
{
    if (machine->next_incident == machine->options->incidents.count)
        return;
    const struct incident *incident = &machine->options->incidents.items[machine->next_incident];
    if (machine->executed < incident->step ||
        (incident->kind != INCIDENT_SNAPSHOT && !core->flow.sent_branch))
        return;
    machine->next_incident++;
    if (incident->kind == INCIDENT_SNAPSHOT) {
        take_snapshot(machine);
        return;
    }
    bool is_full = incident->kind == INCIDENT_FULL_BUFFER;
    flow_begin_loss(&core->flow, is_full ? FATE_LOST : FATE_OVERFLOW);
    core->loss_left = incident->length;
    core->loss_ends_in_kernel = is_full || machine->next_incident % 2 == 0;
    if (is_full) {
        report_trace(machine, core, packets_offset(&core->flow.packets), true);
        drain(machine);
    }
}

void machine_execute(struct machine *machine, struct thread *thread,
                     const struct instruction *instruction, u64 next_address)
{
    if (!instruction_can_lead_to(instruction, next_address))
        fail("the instruction at %#" PRIx64 " cannot lead to %#" PRIx64, instruction->address,
             next_address);
    struct core *core = prepare(machine, thread, instruction);
    const struct packets *packets = &core->flow.packets;
    unsigned cycles = 1 + mix(instruction->address % 4096) % 4;
    enum fate fate = flow_execute(&core->flow, instruction, next_address, cycles, thread->traced);
    thread->next_address = next_address;
    machine->executed++;

    if (machine->options->ledger) {
        if (fate == FATE_HELD && machine->options->snapshot_size)
            fate = FATE_OVERWRITTEN; /* until a snapshot saves it */
        vec_push(&machine->ledger,
                 (struct ledger_row){perf_time_at(packets->now), packets->psb_offset,
                                     thread->task.tid, core->index, cycles, fate});
    }
    if (instruction_enters_kernel(instruction))
        core_interrupt(machine, core);
    if (packets_offset(packets) >= core->drain_at)
        drain_at_watermark(machine, core);
    start_incident_if_due(machine, core);
}

struct recording_host machine_begin_change(struct machine *machine, struct thread *thread)
{
    struct core *core = schedule(machine, thread);
    raise_horizon(machine);
    core_interrupt(machine, core);
    return core_origin(machine, core);
}

void machine_end_change(struct machine *machine, struct thread *thread)
{
    machine->horizon = thread->core->flow.packets.now + 1;
}

void machine_exit(struct machine *machine, struct thread *thread)
{
    record_exit(machine_begin_change(machine, thread), thread->parent);
    thread->is_dead = true;
    core_switch(machine, thread->core, NULL);
}
