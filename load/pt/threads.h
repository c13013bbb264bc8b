/* Takes the steps of a trace to the threads that made them, and keeps each thread's stack. */
#pragma once

#include "load/pt/call_stack.h"
#include "load/pt/stays.h"

struct traced_thread {
    struct call_stack stack;
    struct pt_scene scene; /* the last that it was in; `stay` is NO_ID before the first */
    u64 time;
    void *account; /* the audience's */
};

/* What is done with the steps. */
struct trace_sink_set {
    void *context;

    /* The thread is in a new scene. */
    void (*enter)(void *context, struct traced_thread *thread);

    /*
     * These are steps of code, or one mark with an address. Each is to be passed to
     * call_stack_arrive() and then, if it is code, to call_stack_leave(). Returns how many arrivals
     * were ambiguous, or NO_ID to end the replay.
     */
    u32 (*follow)(void *context, struct traced_thread *thread, const struct pt_step *first,
                  const struct pt_step *end);

    /* The thread has ended, or the trace has. */
    void (*part)(void *context, struct traced_thread *thread);
};

struct cause_total {
    struct cause_total_key {
        void *owner;
        u64 cause;
    } key;
    u64 count, bytes;
    u64 first_offset;
    u32 first_buffer;
};

/* Set the first three and zero the rest. */
struct traced_threads {
    struct perf_trace *trace;
    struct stays *stays;
    const struct trace_sink_set *sink_set;

    TABLE(struct thread_entry) by_id;
    struct buffer_state *buffers;
    size_t next_fork;

    TABLE(struct cause_total) gaps;
    u64 broken_segments, ambiguous, abrupt_switches;
};

void traced_threads_init(struct traced_threads *threads);

/* Parts from all the threads. The counts stay until deinit. */
void traced_threads_finish(struct traced_threads *threads);
void traced_threads_deinit(struct traced_threads *threads);

/* A replay's sink; `threads` is the context. */
bool traced_threads_take(void *threads, u32 buffer, const struct pt_steps *steps, size_t first,
                         size_t end);
