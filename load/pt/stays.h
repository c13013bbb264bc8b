/*
 * Who was on each CPU when, from the switch records. A stay is one thread's time on one CPU, from a
 * switch to the next. A thread's own buffer has just one.
 */
#pragma once

#include "parser/perfdata/trace.h"

struct stay {
    u64 until, since;
    u64 arrived_at; /* when the kernel said that the switch to it was done */
    i32 pid, tid;
    u32 previous; /* the same thread's, on any CPU; or NO_ID */
    bool has_gap; /* some of what the thread did in it is not in the trace */
};

struct stays {
    VEC(struct stay) list; /* each CPU's in order */
    struct stay_range {
        u32 first, last;
    } * of_buffer;
};

void stays_init(struct stays *stays, struct perf_trace *trace);
void stays_deinit(struct stays *stays);

/* Tracing starts just before a switch is recorded, so a time between two stays is the later's. */
u32 stays_find(const struct stays *stays, u32 buffer, u64 time);

/* Says that a buffer has nothing of this span of time. */
void stays_mark_gap(struct stays *stays, u32 buffer, u64 since, u64 until);

/* Whether the thread went untraced at some time from its stay `earlier` (or birth) to `later`. */
bool stays_have_gap_between(const struct stays *stays, u32 earlier, u32 later);

/* Whether more than one thread had a stay in one buffer. */
bool stays_share_buffers(const struct stays *stays, size_t buffers);
