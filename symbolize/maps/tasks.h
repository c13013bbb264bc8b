/*
 * The history of threads and processes: each thread's comm and address space at any time.
 *
 * Sideband records are applied in order of time and nothing is overwritten, so any earlier time can
 * still be looked up. Lookups may run in parallel with each other, but not with an update. struct
 * tasks owns its threads, processes and address spaces. No call fails: an update creates the
 * threads that it needs, and looking up an unknown thread gives an empty view.
 */
#pragma once

#include "base/containers/interner.h"
#include "symbolize/maps/address_space.h"

/* When a record happened. Records with equal times are ordered by their position in the input. */
struct record_time {
    u64 time, position;
};

static inline bool record_time_before(struct record_time a, struct record_time b)
{
    return a.time < b.time || (a.time == b.time && a.position < b.position);
}

/*
 * The items are sorted, and each begins with a struct record_time. Returns the last one that is not
 * later than `when`, or NULL.
 */
const void *version_at_time(const void *items, size_t count, size_t item_size,
                            struct record_time when);

#define VERSION_AT_TIME(vec, when)                                              \
    ((const typeof(*(vec)->items) *)version_at_time((vec)->items, (vec)->count, \
                                                    sizeof *(vec)->items, when))

/*
 * The kernel reports an exec halfway through execve, and then maps the program, its loader and the
 * vdso. Until it returns, the thread's user registers are still those of the old program.
 */
enum exec_stage {
    EXEC_OVER,
    EXEC_PERHAPS_OVER, /* nothing since the exec shows that execve has returned */
    EXEC_UNDER_WAY,    /* execve had not returned, because it mapped the vdso later */
};

/* A process's address space from one time onwards. */
struct space_version {
    struct record_time since;
    u32 space_id;
    u32 space_id_before_exec; /* the old program's address space; not used once the exec is over */
    enum exec_stage exec_stage;
};

/*
 * A period of a process's life in which code was only added. Its last address space is valid for
 * the whole period. Trace decoding relies on that, because it knows the time only approximately.
 */
struct map_generation {
    struct record_time since;
    u32 last_space_id;
    bool replaces; /* it began when code was mapped over other code, and not with an exec */
};

/* One process; a pid that is reused gets a new one. The kernel's modules form a process too. */
struct process {
    i32 pid;
    u32 number;             /* its index in tasks.processes */
    u32 exec_mappings_left; /* how many more mappings may still be made by execve */
    size_t first_version_of_exec;
    VEC(struct space_version) versions;
    VEC(struct map_generation) map_generations;
    struct jit_code *jit; /* names its generated code; NULL until it has any */
    bool has_exited;      /* its main thread has exited */
    u64 last_exit;        /* the time at which any of its threads last exited, or 0 */
};

struct tasks {
    struct address_spaces spaces;
    struct process kernel;
    struct interner comms;
    TABLE(struct thread) threads;
    VEC(struct process *) processes;
    struct record_time latest;

    /*
     * The address spaces for a kernel sample's user address when the recording lacks the program
     * that it is in.
     */
    u32 unknown_before_exec, unknown_after_exit;
};

/* The state of a thread at one time. Address spaces are given by their ids. */
struct task_view {
    u32 comm; /* in tasks.comms, or NO_ID */
    u32 user_space_id, kernel_space_id;
    const struct process *process; /* or NULL */
    struct record_time comm_set_at;
    enum exec_stage exec_stage;
    u32 space_id_before_exec;
    u64 valid_before; /* until the next update, tasks_view() gives the same up to this time */
};

void tasks_init(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

/* The process that a thread belongs to now. An unknown thread or process is created. */
struct process *tasks_process(struct tasks *tasks, struct record_time when, i32 pid, i32 tid);

/*
 * Advances the current time to `when`, and returns the current time. A record that arrives late
 * thus takes effect now, which keeps every history sorted.
 */
struct record_time tasks_advance(struct tasks *tasks, struct record_time when);

/* These get a process's newest address space, and replace it as of the current time. */
u32 process_space_id(const struct process *process);
void tasks_set_address_space(struct tasks *tasks, struct process *process, u32 space_id);

void tasks_map(struct tasks *tasks, struct record_time when, struct process *process,
               struct mapping mapping);
void tasks_set_comm(struct tasks *tasks, struct record_time when, i32 pid, i32 tid,
                    const char *comm);
void tasks_exec(struct tasks *tasks, struct record_time when, i32 pid, i32 tid);

/*
 * Call this after each executable mapping, to follow the progress of an execve. The vdso is the
 * last thing that execve maps.
 */
void tasks_follow_exec(struct process *process, bool is_vdso);

struct task_fork {
    i32 pid, tid, parent_pid, parent_tid;
    bool inherits_maps;
};

/* The new thread replaces any earlier one with the same tid. */
void tasks_fork(struct tasks *tasks, struct record_time when, struct task_fork birth);

/* The thread keeps its comm and its mappings, because its last samples follow its EXIT record. */
void tasks_exit(struct tasks *tasks, struct record_time when, i32 pid, i32 tid);

struct task_view tasks_view(const struct tasks *tasks, i32 pid, i32 tid, struct record_time when);

/*
 * Returns the address space in which to look up `runtime_addr`, the user address from which a
 * sampled thread entered the kernel. During an exec or an exit, this is not the thread's current
 * one.
 */
u32 tasks_user_space_id_at_entry(const struct tasks *tasks, const struct task_view *view, i32 pid,
                                 u64 runtime_addr);

/*
 * The state of a thread at a time that is known only approximately. Each address space is the last
 * one of the map generation that contains that time.
 */
struct approximate_view {
    struct task_view view;
    i32 pid;
    u64 comm_changes_at, map_generation_ends_at,
        replaced_at; /* when each next happens, or UINT64_MAX */
};

/* `pid` may be -1. A time before the thread was created is treated as the time of its creation. */
struct approximate_view tasks_approximate_view(const struct tasks *tasks, i32 pid, i32 tid,
                                               u64 time);
