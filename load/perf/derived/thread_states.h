/*
 * Divides each thread's life into intervals in which it ran or waited, and gives each a stack.
 *
 *     switch out        waking       switch in      sample       sample      switch out
 *         │──sleeping──────│──runnable───│───running────│──running───│──running───│
 *
 * A wait gets the stack of its switch out. A running interval gets the stack of the thread's latest
 * sample, or of its first sample if it has had none yet. The intervals are added to `options.rows`.
 *
 * For each record in order of time, the caller calls thread_states_advance() and then reports what
 * happened to which thread. Up to three sources can report the same switch: a SWITCH record, a
 * sched_switch sample and a context-switches sample. The first sets the time, and the others add a
 * stack or a state. If one source reports two switches in a row in the same direction, then a
 * record between them is missing. The thread both ran and waited in that time, and nothing shows
 * for how long it did either. So the time is not counted, and the thread is added to `incomplete`.
 */
#pragma once

#include "load/perf/derived/derived_rows.h"

/* Returns a sample without a stack that has the labels of a thread at some time. */
typedef sample_ref stackless_sample_fn(void *context, i32 pid, i32 tid, i32 cpu, u64 time);

struct thread_states_options {
    struct derived_rows *rows;
    stackless_sample_fn *stackless_sample;
    void *context;
    bool has_on_cpu_samples, keeps_wakers, keeps_cpus;
};

/* A thread with missing switches. Both times are those within the window of `options.rows`. */
struct incomplete_thread {
    i32 tid;
    sample_ref labels;
    u64 uncounted_time, lifetime;
};

struct thread_states {
    struct thread_states_options options;
    TABLE(struct thread_status) threads;
    VEC(struct lost_range) lost;
    u64 start, now; /* the times of the first record and of the latest */
    double elapsed; /* advances by the time passed, divided by the number of running threads */
    u32 running;

    VEC(struct incomplete_thread) incomplete;
    u64 time_without_stack; /* time in waits whose switch out was seen, but had no stack */
};

void thread_states_init(struct thread_states *states, struct thread_states_options options);
void thread_states_deinit(struct thread_states *states);

/*
 * Advances `now` and `elapsed` to a record's time. Returns false if that time is within a range in
 * which records were lost.
 */
bool thread_states_advance(struct thread_states *states, u64 time);

/* Every thread's state is unknown from now until `end`. */
void thread_states_lose_records(struct thread_states *states, u64 end);

/* NULL if the thread is not known, or has exited. Valid until the next thread is added. */
struct thread_status *thread_states_find(struct thread_states *states, i32 tid);

/*
 * Like thread_states_find(), but adds a thread that was never seen, and counts its life from now.
 * It still returns NULL for a thread that has exited.
 */
struct thread_status *thread_states_add(struct thread_states *states, i32 pid, i32 tid);

/* Adds a thread that existed when recording began. Its time counts even if it never runs. */
void thread_states_list(struct thread_states *states, i32 pid, i32 tid);
void thread_states_fork(struct thread_states *states, i32 pid, i32 tid);

/*
 * Reports an exec, after which the old program's stack is no longer used. If `sees_switches_in`, a
 * thread whose state is still unknown is taken to have been running all along.
 */
void thread_states_exec(struct thread_states *states, i32 pid, i32 tid, bool sees_switches_in);

bool thread_is_running(const struct thread_status *thread);

struct switch_out {
    enum thread_record_kind source;
    sample_ref sample;       /* or NO_SAMPLE */
    enum thread_state state; /* STATE_RUNNING if the source does not say */
    i32 cpu;
};

void thread_switch_out(struct thread_states *states, struct thread_status *thread,
                       struct switch_out how);

/* `time` is `now`, or earlier if the switch was inferred from a later record on that CPU. */
void thread_switch_in(struct thread_states *states, struct thread_status *thread,
                      enum thread_record_kind source, i32 cpu, u64 time);
void thread_wake(struct thread_states *states, struct thread_status *thread, sample_ref waker,
                 bool is_interrupt);
void thread_sample(struct thread_states *states, struct thread_status *thread, sample_ref sample,
                   i32 cpu);

/*
 * Reports that a thread is on a CPU that the recording shows going to another thread. If it is not
 * known to run, and has not just left that CPU, then its switch in is missing.
 */
void thread_miss_switch_in(struct thread_states *states, struct thread_status *thread, i32 cpu);

/* Reports that another thread is on this CPU. If this one runs there, its switch out is missing. */
void thread_miss_switch_out(struct thread_states *states, struct thread_status *thread, i32 cpu);

void thread_exit(struct thread_states *states, struct thread_status *thread);

/* Ends the intervals that are still open. */
void thread_states_finish(struct thread_states *states);

/* The total length of the ranges in which records were lost. */
u64 thread_states_lost_time(const struct thread_states *states);
