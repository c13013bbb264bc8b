/*
 * Finds when each call of a trace began and ended, and keeps the longest calls. A call that has
 * ended becomes a timed sample of the tree that its thread is counted in.
 *
 * A call begins with its first instruction and ends after its last. Where the trace, the filter or
 * a gap cuts a call off, it begins or ends there. No callee is longer than its caller, so the calls
 * that are kept always have their callers. Nothing here fails.
 */
#pragma once

#include "load/pt/count/tree.h"
#include "load/pt/threads.h"

struct call_log {
    size_t limit;
    u64 begun, ended;
    u64 shortest;     /* no call that is shorter can be among the longest */
    VEC(u64) lengths; /* of the calls that may still be among the longest */
};

/* The calls of one thread that have not yet ended. A zeroed struct has none. */
struct open_traced_calls {
    VEC(struct open_traced_call) stack; /* outermost first */
    u64 now;                            /* the end of the thread's last step */
    bool caller_is_revealed;            /* the next outermost call began at `first_start` */

    /* Those of the earliest call since the last break in the thread's stack. */
    u64 first_start, first_position;
};

/* A step that has just been counted, so the frames of its thread's stack have their nodes. */
struct counted_step {
    const struct traced_thread *thread;
    const struct pt_step *step;
    struct trace_stack leaf;
    bool enters; /* it is the first step of a call */
};

void call_log_init(struct call_log *log, size_t limit);
void call_log_deinit(struct call_log *log);
void open_traced_calls_deinit(struct open_traced_calls *calls);

/* Ends the calls that the thread has left since its last step, and begins those it has entered. */
void call_log_follow(struct call_log *log, struct open_traced_calls *calls, struct trace_tree *tree,
                     const struct counted_step *counted);

void call_log_end_all(struct call_log *log, struct open_traced_calls *calls,
                      struct trace_tree *tree);

/* The outermost known call has returned, to a caller that has been under way all along. */
void call_log_reveal_caller(struct call_log *log, struct open_traced_calls *calls,
                            struct trace_tree *tree);

/* Drops the calls that are beyond the limit, once all of them are in `tree`. */
void call_log_finish(struct call_log *log, struct trace_tree *tree);

static inline bool call_log_is_over_limit(const struct call_log *log)
{
    return log->ended > log->limit;
}
