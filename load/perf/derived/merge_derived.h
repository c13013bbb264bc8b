/* Adds waits, running times and durations to a profile, with the events that they belong to. */
#pragma once

#include "load/perf/aggregator.h"

/* An aggregator that has been merged, with the profile's stack for each sample that it references.
 */
struct merged_aggregator {
    const struct aggregator *aggregator;
    u32 *stacks;
};

/*
 * `aggregators` is by their numbers, and `events` has the profile's id for each of the recording's.
 * The derived events are listed even if the options do not ask for them, but then have no rows.
 */
void merge_derived(struct profile *profile, const struct derivation *derivation,
                   const struct merged_aggregator *aggregators, const u32 *events,
                   const struct load_options *options);
