/*
 * What waits and durations are worked out from: a small record of something that a thread did.
 * It holds no stack, only a reference to one, so that many can be kept and sorted.
 */
#pragma once

#include "base/containers/vec.h"
#include "parser/perfdata/record.h"

/* Refers to a stack with its labels: an aggregator's number, and an id in its `referenced`. */
typedef u64 sample_ref;

#define NO_SAMPLE UINT64_MAX

static inline sample_ref sample_ref_of(u32 aggregator, u32 id)
{
    return (u64)aggregator << 32 | id;
}

enum thread_record_kind {
    THREAD_NO_RECORD,

    /* From samples. */
    THREAD_ON_CPU,         /* of a clock or of cycles; `value` is its period */
    THREAD_OFF_CPU_TOTAL,  /* of `perf record --off-cpu`; likewise */
    THREAD_SCHED_SWITCH,   /* `other` is the next thread, and `value` the state of this one */
    THREAD_CONTEXT_SWITCH, /* the software event */
    THREAD_WAKING,         /* `other` is the thread that is woken */
    THREAD_ENTRY,          /* `value` tells apart entries that can be open at once */
    THREAD_COUNTED_ENTRY,  /* likewise; it also counts as an ordinary sample */
    THREAD_RETURN,         /* likewise */

    /* From other records. */
    THREAD_SWITCH_OUT,
    THREAD_SWITCH_IN,
    THREAD_LISTED, /* it existed when the recording began */
    THREAD_FORKED,
    THREAD_EXEC,
    THREAD_EXITED,
    THREAD_RECORDS_LOST, /* from this time until `value` */
};

static inline bool is_entry_or_return(enum thread_record_kind kind)
{
    return kind == THREAD_ENTRY || kind == THREAD_COUNTED_ENTRY || kind == THREAD_RETURN;
}

struct thread_record {
    struct perf_stamp stamp;
    sample_ref sample; /* or NO_SAMPLE */
    u64 value;
    i32 pid, tid, cpu;
    /* A tracepoint's fields have the ids of the first PID namespace, and samples those of perf's.
     */
    i32 global_tid, other;
    u16 event;
    u8 kind;
    bool is_preempted : 1, is_in_interrupt : 1;
};

typedef VEC(struct thread_record) thread_record_list;
