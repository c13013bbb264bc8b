/*
 * Threads and processes over time: what each thread was called, and what was mapped around it.
 *
 * Changes arrive in order of time, and nothing is overwritten, so any earlier moment can still be
 * asked about. Views may be taken in parallel, but not during a change.
 */
#pragma once

#include "base/interner.h"
#include "symbolize/address_space.h"

/* Equal times are told apart by their position in the input. */
struct moment {
    u64 time, position;
};

static inline bool moment_before(struct moment a, struct moment b)
{
    return a.time < b.time || (a.time == b.time && a.position < b.position);
}

struct space_version {
    struct moment since;
    u32 space;
};

/*
 * A span of a process's life in which code was only added. Its last space is right for all of it,
 * which a trace needs, since that knows the time only roughly.
 */
struct era {
    struct moment since;
    u32 last_space;
    bool replaces; /* it began when code was mapped over other code, or else with an exec */
};

/* One life of a pid. The kernel's modules make up a process too. */
struct process {
    i32 pid;
    VEC(struct space_version) versions;
    VEC(struct era) eras;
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
    struct moment latest;
};

/* A thread at one moment. */
struct task_view {
    u32 comm; /* in tasks.comms, or NO_ID */
    u32 user_space, kernel_space;
};

void tasks_init(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

/* The process that a thread belongs to now. An unknown thread or process is created. */
struct process *tasks_process(struct tasks *tasks, struct moment when, i32 pid, i32 tid);

void tasks_map(struct tasks *tasks, struct moment when, struct process *process,
               struct mapping mapping);
void tasks_rename(struct tasks *tasks, struct moment when, i32 pid, i32 tid, const char *comm);
void tasks_exec(struct tasks *tasks, struct moment when, i32 pid, i32 tid);

struct task_birth {
    i32 pid, tid, parent_pid, parent_tid;
    bool inherits_maps;
};

/* The new thread takes the place of any that had its tid. */
void tasks_fork(struct tasks *tasks, struct moment when, struct task_birth birth);

/* The thread keeps its name and its mappings, since its last samples come after this. */
void tasks_exit(struct tasks *tasks, struct moment when, i32 pid, i32 tid);

struct task_view tasks_view(const struct tasks *tasks, i32 pid, i32 tid, struct moment when);

/* A thread at a time that is known only roughly. Its spaces are the last of their eras. */
struct rough_view {
    struct task_view view;
    i32 pid;
    u64 renamed_at, era_ends_at, replaced_at; /* when each next happens, or UINT64_MAX */
};

/* `pid` may be -1. A time before the thread's birth is taken to be that of its birth. */
struct rough_view tasks_rough_view(const struct tasks *tasks, i32 pid, i32 tid, u64 time);
