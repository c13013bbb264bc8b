/* The branch stacks that one thread has counted: their edges, and if wanted their sequences. */
#pragma once

#include "load/perf/stacks/branch_entries.h"
#include "profile/profile.h"

/*
 * Zeroed: empty. The keys are the profile's, with raw frames in place of locations, and a subject
 * in place of the context or event.
 */
struct branch_aggregator {
    struct branch_tables tables;
    VEC(u32) raw_frames; /* of the stack in hand */
};

void branch_aggregator_deinit(struct branch_aggregator *aggregator);

void branch_aggregator_add(struct branch_aggregator *aggregator, struct branch_reader *reader,
                           u32 sample_key, const struct load_plan *plan);

/* `locations` is by raw frame, and `sample_keys` has the context and the event of each subject. */
void branch_aggregator_merge(struct branch_aggregator *aggregator, struct profile *profile,
                             const u32 *locations, const struct row_key *sample_keys);
