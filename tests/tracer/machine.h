/*
 * The imagined machine on which a step log is replayed: threads, and cores with a trace buffer
 * each. With buffers per thread, every thread has a core of its own.
 *
 * Each core has its own time, so threads overlap as they would on real ones. To keep cause before
 * effect, whatever changes a process happens after all that has run so far, and moves a horizon
 * that every core must reach before it goes on.
 *
 * machine.c runs instructions, scheduler.c moves threads, and drain.c plays perf's part.
 */
#pragma once

#include "tests/tracer/flow.h"
#include "tests/tracer/records.h"

struct thread {
    struct log_task task, parent;
    struct core *core; /* NULL while it is switched out */
    u64 switched_out_at;
    u64 cores_seen; /* a bit for each */
    u64 next_address;
    struct range traced;
    bool is_dead;
};

struct core {
    u32 index;
    struct flow flow;
    struct thread *thread; /* NULL while it is idle */
    struct out records;
    u64 reported;  /* how much of the trace AUX records, or snapshots, have covered */
    u64 drain_at;  /* the offset at which perf is woken */
    u64 loss_left; /* in instructions */
    bool loss_ends_in_kernel;
};

/* What became of an instruction. tests/support/pt.py reads these. */
struct ledger_row {
    u64 time;       /* at which it retired */
    u64 psb_offset; /* of the last PSB before it */
    u32 tid;
    u16 buffer;
    u8 cycles, fate;
};

struct machine {
    const struct options *options;
    struct perf_file file;
    struct core *cores;
    struct thread *threads;
    size_t core_count, thread_count;
    u64 horizon; /* a cycle */
    u64 random;
    u64 executed, next_interrupt, next_switch; /* in instructions */
    size_t next_incident;
    VEC(struct ledger_row) ledger; /* kept only if it was asked for */
};

void machine_init(struct machine *machine, const struct options *options, const task_vec *tasks);

/* Ends the threads that are left, and completes the recording and the ledger. */
void machine_deinit(struct machine *machine);

/* Below `limit`, and the same for the same seed. */
u64 machine_random(struct machine *machine, u64 limit);

/* `next_address` does not matter for a system call. */
void machine_execute(struct machine *machine, struct thread *thread,
                     const struct instruction *instruction, u64 next_address);

/* A change to a process: the record for it is written between these two. */
struct recording_host machine_begin_change(struct machine *machine, struct thread *thread);
void machine_end_change(struct machine *machine, struct thread *thread);

void machine_exit(struct machine *machine, struct thread *thread);

/* scheduler.c */

/* For a record by whatever runs on the core, now. */
struct recording_host core_origin(struct machine *machine, struct core *core);

/* Takes the core into the kernel, unless it is there, and spends a while. */
void core_interrupt(struct machine *machine, struct core *core);

/* Gives the thread a core if it has none, and brings that up to the horizon. */
struct core *schedule(struct machine *machine, struct thread *thread);

/* `next` may be NULL. */
void core_switch(struct machine *machine, struct core *core, struct thread *next);

/* Moves the horizon to the latest time of any core. */
void raise_horizon(struct machine *machine);

/* drain.c */

/* The kernel's AUX record for the trace up to `offset`. */
void report_trace(struct machine *machine, struct core *core, u64 offset, bool is_truncated);

/* Writes a round: each core's records, and what has been reported of its trace. */
void drain(struct machine *machine);

/* For a core that has reached `drain_at`. */
void drain_at_watermark(struct machine *machine, struct core *core);

void take_snapshot(struct machine *machine);
