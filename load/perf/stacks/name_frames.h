/*
 * Symbolizes the distinct raw frames of all aggregators. They are sorted by object, and each object
 * is one job for the thread pool. The object with DWARF that has the most frames is shared out
 * among the threads. The results are added to the profile as locations, in an order that does not
 * depend on the threads.
 */
#pragma once

#include "load/perf/workers.h"

/*
 * Returns for each aggregator the location of each of its raw frames, or NO_ID for one that is to
 * be left out. The caller frees the inner arrays and the outer one.
 */
u32 **name_raw_frames(struct profile *profile, struct workers *workers,
                      const struct load_options *options);
