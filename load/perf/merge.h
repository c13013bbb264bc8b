/* Adds what the aggregators have counted to the profile, once their raw frames have names. */
#pragma once

#include "load/perf/aggregator.h"

struct aggregator_merge {
    struct aggregator *aggregator;
    const u32 *locations;        /* by raw frame; NO_ID for a caller that is left out */
    struct row_key *sample_keys; /* the context and the event of each */
    bool is_last;                /* the aggregator will not be merged into another profile */

    /* The result, which the caller frees: the stack of each sample that the aggregator references.
     */
    u32 *referenced;
};

/* Runs on the options' pool. An aggregator is left as it was, unless `is_last` is set. */
void merge_aggregators(struct profile *profile, struct aggregator_merge *merges, size_t count,
                       const struct load_options *options);
