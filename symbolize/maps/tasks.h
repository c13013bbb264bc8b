/*
 * Threads and processes over time: what each thread was called, and what was mapped around it.
 *
 * Changes arrive in order of time, and nothing is overwritten, so any earlier moment can still be
 * asked about. Views may be taken in parallel, but not during a change.
 */
#pragma once

#include "base/containers/interner.h"
#include "symbolize/maps/address_space.h"

/* Equal times are told apart by their position in the input. */
struct record_time {
    u64 time, position;
};

static inline bool record_time_before(struct record_time a, struct record_time b)
{
    return a.time < b.time || (a.time == b.time && a.position < b.position);
}

/* Of items that each start with their moment, the one in force at `when`, or NULL. */
const void *item_in_force(const void *items, size_t count, size_t item_size,
                          struct record_time when);

#define IN_FORCE(vec, when)                                                   \
    ((const typeof(*(vec)->items) *)item_in_force((vec)->items, (vec)->count, \
                                                  sizeof *(vec)->items, when))

/*
 * The kernel reports an exec halfway through execve, and then maps the program, its loader and the
 * vdso. Until it returns, the thread's user registers are still those of the old program.
 */
enum exec_stage {
    EXEC_OVER,
    EXEC_PERHAPS_OVER, /* nothing since the exec shows that execve has returned */
    EXEC_UNDER_WAY,    /* the vdso was mapped after this */
};

struct space_version {
    struct record_time since;
    u32 space;
    u32 space_before_exec; /* unless the exec is over */
    enum exec_stage exec_stage;
};

/*
 * A span of a process's life in which code was only added. Its last space is right for all of it,
 * which a trace needs, since that knows the time only roughly.
 */
struct map_generation {
    struct record_time since;
    u32 last_space;
    bool replaces; /* it began when code was mapped over other code, or else with an exec */
};

/* One life of a pid. The kernel's modules make up a process too. */
struct process {
    i32 pid;
    u32 number;               /* its place in tasks.processes */
    u32 kernel_mappings_left; /* how many more may still be the work of execve */
    size_t first_version_of_exec;
    VEC(struct space_version) versions;
    VEC(struct map_generation) map_generations;
    struct jit_code *jit; /* what names its generated code, once it has any */
    bool has_exited;      /* its main thread has */
    u64 last_exit;        /* the time at which any of its threads last exited, or 0 */
};

struct tasks {
    struct address_spaces spaces;
    struct process kernel;
    struct interner comms;
    TABLE(struct thread) threads;
    VEC(struct process *) processes;
    struct record_time latest;

    /* Where a kernel sample's user address is looked up if its program is not in the recording. */
    u32 unknown_before_exec, unknown_after_exit;
};

/* A thread at one moment. */
struct task_view {
    u32 comm; /* in tasks.comms, or NO_ID */
    u32 user_space, kernel_space;
    const struct process *process; /* or NULL */
    struct record_time named_at;
    enum exec_stage exec_stage;
    u32 space_before_exec;
};

void tasks_init(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

/* The process that a thread belongs to now. An unknown thread or process is created. */
struct process *tasks_process(struct tasks *tasks, struct record_time when, i32 pid, i32 tid);

/* A change that arrives late takes effect now, which keeps every history in order. */
struct record_time tasks_advance(struct tasks *tasks, struct record_time when);

/* A process's newest address space; and a way to replace that as of the latest change. */
u32 process_space(const struct process *process);
void tasks_set_space(struct tasks *tasks, struct process *process, u32 space);

void tasks_map(struct tasks *tasks, struct record_time when, struct process *process,
               struct mapping mapping);
void tasks_rename(struct tasks *tasks, struct record_time when, i32 pid, i32 tid, const char *comm);
void tasks_exec(struct tasks *tasks, struct record_time when, i32 pid, i32 tid);

/* Says that the process's newest mapping is code; if that is the vdso, execve maps no more. */
void tasks_follow_exec(struct process *process, bool is_vdso);

struct task_birth {
    i32 pid, tid, parent_pid, parent_tid;
    bool inherits_maps;
};

/* The new thread takes the place of any that had its tid. */
void tasks_fork(struct tasks *tasks, struct record_time when, struct task_birth birth);

/* The thread keeps its name and its mappings, since its last samples come after this. */
void tasks_exit(struct tasks *tasks, struct record_time when, i32 pid, i32 tid);

struct task_view tasks_view(const struct tasks *tasks, i32 pid, i32 tid, struct record_time when);

/* The space of the user address, `runtime_addr`, from which a sampled thread entered the kernel. */
u32 tasks_space_under_kernel(const struct tasks *tasks, const struct task_view *view, i32 pid,
                             u64 runtime_addr);

/* A thread at a time that is known only roughly. Its spaces are the last of their eras. */
struct rough_view {
    struct task_view view;
    i32 pid;
    u64 renamed_at, map_generation_ends_at, replaced_at; /* when each next happens, or UINT64_MAX */
};

/* `pid` may be -1. A time before the thread's birth is taken to be that of its birth. */
struct rough_view tasks_rough_view(const struct tasks *tasks, i32 pid, i32 tid, u64 time);
