#include "tests/tracer/clock.h"
#include "tests/tracer/machine.h"

#define KERNEL_CYCLES 700

static u64 now(const struct core *core)
{
    return core->flow.packets.now;
}

static void spend_a_while(struct machine *machine, struct core *core)
{
    packets_wait_until(&core->flow.packets,
                       now(core) + KERNEL_CYCLES + machine_random(machine, KERNEL_CYCLES));
}

static struct log_task task_of(const struct thread *thread)
{
    return thread ? thread->task : (struct log_task){0};
}

struct recording_host core_origin(struct machine *machine, struct core *core)
{
    /* Without times, only their place in the file can order records. */
    struct core *holder = machine->options->timing ? core : machine->cores;
    return (struct recording_host){machine->options, &holder->records, core->index,
                                   task_of(core->thread), perf_time_at(now(core))};
}

void core_interrupt(struct machine *machine, struct core *core)
{
    if (core->flow.in_user_mode)
        flow_interrupt(&core->flow, core->thread->next_address);
    packets_wait_until(&core->flow.packets, machine->horizon);
    spend_a_while(machine, core);
    if (core->flow.loss) {
        flow_end_loss(&core->flow, NO_IP);
        spend_a_while(machine, core);
    }
}

/*
 * In the kernel's order: the switch out is recorded before tracing stops, and the switch in after
 * it starts again. So a thread's first TSC packet is earlier than its own switch record.
 */
void core_switch(struct machine *machine, struct core *core, struct thread *next)
{
    struct thread *previous = core->thread;
    bool is_preempted = core->flow.in_user_mode;
    core_interrupt(machine, core);
    if (next && next->switched_out_at > now(core))
        packets_wait_until(&core->flow.packets, next->switched_out_at);
    if (!previous || !previous->is_dead || machine->options->cpu_wide)
        record_switch(core_origin(machine, core), is_preempted ? SWITCH_OUT_PREEMPTED : SWITCH_OUT,
                      task_of(next));
    if (previous) {
        flow_stop(&core->flow);
        report_trace(machine, core, packets_offset(&core->flow.packets), false);
    }
    spend_a_while(machine, core);
    if (previous) {
        previous->core = NULL;
        previous->switched_out_at = now(core);
    }

    core->thread = next;
    if (next) {
        next->core = core;
        if (!(next->cores_seen & BIT(core->index % 64)))
            record_itrace_start(core_origin(machine, core));
        next->cores_seen |= BIT(core->index % 64);
        spend_a_while(machine, core);
        flow_start(&core->flow);
        spend_a_while(machine, core);
    }
    record_switch(core_origin(machine, core), SWITCH_IN, task_of(previous));
    /* Long enough for an MTC to show that the switch is past. */
    packets_wait_until(&core->flow.packets, core->flow.packets.next_mtc);
}

/* An idle one if there is any. */
static struct core *choose_core(struct machine *machine, const struct thread *thread)
{
    if (!machine->options->cpus)
        return &machine->cores[thread - machine->threads];
    size_t first = machine_random(machine, machine->core_count);
    for (size_t i = 0; i < machine->core_count; i++) {
        struct core *core = &machine->cores[(first + i) % machine->core_count];
        if (!core->thread)
            return core;
    }
    return &machine->cores[first];
}

struct core *schedule(struct machine *machine, struct thread *thread)
{
    if (!thread->core) {
        struct core *core = choose_core(machine, thread);
        core_switch(machine, core, thread);
        return core;
    }
    if (now(thread->core) < machine->horizon) {
        /* With only TSC packets, nothing but a new start tells the trace that time has passed. */
        if (machine->options->timing == TIMING_TSC) {
            struct core *core = thread->core;
            core_switch(machine, core, NULL);
            core_switch(machine, core, thread);
        } else {
            core_interrupt(machine, thread->core);
            struct packets *packets = &thread->core->flow.packets;
            packets_wait_until(packets, packets->next_mtc);
        }
    }
    return thread->core;
}

void raise_horizon(struct machine *machine)
{
    for (size_t i = 0; i < machine->core_count; i++)
        machine->horizon = MAX(machine->horizon, now(&machine->cores[i]));
}
