/*
 * Finds which thread was on each CPU at each time, from the context switch records. A timeslice is
 * one thread's time on one CPU, from one switch to the next. A per-thread buffer has a single
 * timeslice.
 */
#pragma once

#include "parser/perfdata/trace.h"

struct timeslice {
    u64 until, since;
    u64 switched_in_at; /* when the kernel recorded the switch to it as complete */
    i32 pid, tid;
    u32 previous; /* the same thread's previous timeslice, on any CPU; or NO_ID */
    bool has_gap; /* part of what the thread did in it is missing from the trace */
};

struct timeslices {
    VEC(struct timeslice) list; /* grouped by CPU, and then in order of time */
    struct timeslice_range {
        u32 first, last;
    } * of_buffer;
};

/* Sorts the trace's switch records. */
void timeslices_init(struct timeslices *timeslices, struct perf_trace *trace);
void timeslices_deinit(struct timeslices *timeslices);

/*
 * Returns the id of the buffer's timeslice at that time. A time between two timeslices belongs to
 * the later one, because tracing starts just before the switch is recorded.
 */
u32 timeslices_find(const struct timeslices *timeslices, u32 buffer, u64 time);

/* Notes that the buffer has no trace for this range of time. */
void timeslices_mark_gap(struct timeslices *timeslices, u32 buffer, u64 since, u64 until);

/*
 * Returns whether the thread has a gap in any timeslice after `earlier`, up to and including
 * `later`. If `earlier` is NO_ID, the search goes back to the thread's first timeslice.
 */
bool timeslices_have_gap_between(const struct timeslices *timeslices, u32 earlier, u32 later);

/* Returns whether any buffer has timeslices of more than one thread. */
bool timeslices_share_buffers(const struct timeslices *timeslices, size_t buffers);
