/* Adds what one aggregator has counted to the profile, once its raw frames have names. */
#pragma once

#include "load/perf/aggregator.h"

/*
 * `locations` has the profile's location for each of the aggregator's raw frames, or NO_ID for a
 * caller that is left out. `sample_keys` has the context and the event for each sample key.
 * Returns the profile's stack for each sample that the aggregator references; the caller frees
 * them.
 */
u32 *merge_aggregator(struct profile *profile, struct aggregator *aggregator, const u32 *locations,
                      struct row_key *sample_keys, const struct load_plan *plan);
