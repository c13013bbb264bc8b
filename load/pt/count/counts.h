/* The events that a trace gives, and a count for each. */
#pragma once

#include "parser/pt/steps.h"

enum trace_event {
    TRACE_INSTRUCTIONS,
    TRACE_BRANCHES,
    TRACE_TIME,
    TRACE_CYCLES,
    TRACE_CALLS,
    TRACE_EVENTS
};

struct trace_counts {
    u64 of[TRACE_EVENTS];
};

/* Some of the events, in the order of the enum. */
struct trace_event_list {
    u8 count;
    u8 items[TRACE_EVENTS];
};

/* `enters` says whether the step is the first of a call. */
static inline void trace_counts_add_step(struct trace_counts *sum, const struct pt_step *step,
                                         bool enters)
{
    sum->of[TRACE_INSTRUCTIONS] += step->instructions;
    sum->of[TRACE_BRANCHES] += step->branches;
    sum->of[TRACE_TIME] += step->nanoseconds;
    sum->of[TRACE_CYCLES] += step->cycles;
    sum->of[TRACE_CALLS] += enters;
}

static inline void trace_counts_add(struct trace_counts *sum, const struct trace_counts *more)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < TRACE_EVENTS; i++)
        sum->of[i] += more->of[i];
}

static inline void trace_counts_subtract(struct trace_counts *sum, const struct trace_counts *part)
{
    for (size_t i = 0; i < TRACE_EVENTS; i++)
        sum->of[i] -= part->of[i];
}
