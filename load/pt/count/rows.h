/*
 * Turns the call tree of a trace into a profile's stacks and rows.
 *
 * There can be tens of millions, so none is hashed. Several nodes of the tree may become one stack,
 * as when two threads ran the same code. All those nodes are visited together, and their children
 * are summed in an array indexed by location. So each stack and row is complete when it is added.
 */
#pragma once

#include "load/pt/count/leaves.h"
#include "load/pt/count/tree.h"
#include "profile/profile.h"

/* Maps the ids that a counter uses to those of a profile. The arrays are borrowed. */
struct trace_translation {
    const u32 *locations;        /* indexed by raw frame */
    struct row_key *sample_keys; /* indexed by sample key; the merge overwrites their `event` */
    u32 events[TRACE_EVENTS];    /* NO_ID for an event that the trace lacks */
    bool wanted[TRACE_EVENTS];   /* an event that is not wanted gets a total but no rows */
};

static inline struct weight trace_weight(const struct profile *profile, u32 event, u64 value)
{
    return (struct weight){profile->events.items[event].counts_samples ? value : 0, value};
}

/*
 * Frees the tree's entries as it goes. The profile must have no rows yet for these events in these
 * contexts.
 */
void add_trace_rows(struct profile *profile, struct trace_tree *tree, const struct leaves *leaves,
                    const struct trace_translation *to, bool leaves_only);
