/*
 * Adds a trace counter's tree to a profile. Blocks are split into instructions and inlined frames
 * only here, so that work is done once for each distinct stack.
 */
#pragma once

#include "load/pt/counter.h"

/* Maps the ids that a counter uses to those of a profile. The arrays are borrowed. */
struct trace_translation {
    const u32 *locations;        /* indexed by raw frame */
    struct row_key *sample_keys; /* indexed by sample key; the merge overwrites their `event` */
    u32 events[TRACE_EVENTS];    /* NO_ID for an event that the trace lacks */
    bool wanted[TRACE_EVENTS];   /* an event that is not wanted gets a total but no rows */
};

void trace_counter_merge(struct trace_counter *counter, struct profile *profile,
                         const struct trace_translation *to);
