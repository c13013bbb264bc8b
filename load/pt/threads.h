/*
 * Assigns a trace's steps to the threads that ran them, and passes them on to a consumer. It keeps
 * each thread's call stack across context switches, forks and gaps, and totals the gaps by cause.
 */
#pragma once

#include "load/pt/summary/summaries.h"
#include "load/pt/timeslices.h"

struct traced_thread {
    struct call_stack stack;
    struct pt_exec_context exec_context; /* its latest; `timeslice` is NO_ID before the first */
    u64 time;
    void *consumer_data; /* the consumer owns it, and frees it in end_thread() */
};

/* Receives each thread's steps. The counter and the listing are the two consumers. */
struct step_consumer {
    void *context;

    /* Called when the thread's `exec_context` has been set, before its steps in that context. */
    void (*enter_context)(void *context, struct traced_thread *thread);

    /*
     * Receives steps of code, or one mark that has an address. It must pass each step to
     * call_stack_arrive() and then, if the step is code, to call_stack_leave(). Returns how many
     * arrivals were ambiguous, or NO_ID to end the replay.
     */
    u32 (*consume_steps)(void *context, struct traced_thread *thread, const struct pt_step *first,
                         const struct pt_step *end);

    /*
     * Receives summaries in place of steps of code, from some time after the consumer has enabled
     * them in `summary_options`. It must leave the stack as the steps would have. Returns as
     * consume_steps() does.
     */
    u32 (*consume_summaries)(void *context, struct traced_thread *thread,
                             const struct summaries *summaries, const struct pt_step *first,
                             const struct pt_step *end);
    struct summary_options summary_options;

    /* Called when the trace ends or the tid is reused, even if the thread has had no steps. */
    void (*end_thread)(void *context, struct traced_thread *thread);
};

/* The sum of the gaps that have one cause and one object. */
struct gap_total {
    struct gap_key {
        void *object;
        u64 cause;
    } key;
    u64 count, bytes;
    u64 first_offset;
    u32 first_buffer;
};

struct traced_threads {
    struct perf_trace *trace;
    struct timeslices *timeslices;
    const struct step_consumer *consumer;

    TABLE(struct thread_entry) by_id;
    struct buffer_state *buffers;
    size_t next_fork;

    TABLE(struct gap_total) gaps;
    u64 broken_segments, ambiguous, abrupt_switches;
};

/* Sorts the trace's forks. The trace, the timeslices and the consumer are borrowed. */
void traced_threads_init(struct traced_threads *threads, struct perf_trace *trace,
                         struct timeslices *timeslices, const struct step_consumer *consumer);

/* Calls end_thread() for every thread. The totals remain valid until traced_threads_deinit(). */
void traced_threads_finish(struct traced_threads *threads);
void traced_threads_deinit(struct traced_threads *threads);

/* The `deliver` callback of a `struct replay_sink` whose context is the `struct traced_threads`. */
bool traced_threads_deliver(void *threads, u32 buffer, const struct pt_steps *steps,
                            const struct summaries *summaries, size_t first, size_t end);
