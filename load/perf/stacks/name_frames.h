/*
 * Names last: the distinct raw frames of all aggregators are sorted by object, each object names
 * its own on some thread, and the results become the profile's locations, in an order that is
 * always the same.
 */
#pragma once

#include "load/perf/counting.h"

/*
 * For each aggregator, the location of each of its raw frames; NO_ID for a raw frame that is to be
 * left out. The caller frees the arrays, and the array of them.
 */
u32 **name_raw_frames(struct profile *profile, const aggregator_list *aggregators,
                      const struct load_options *options);
