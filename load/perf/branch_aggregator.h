/* Sums the branch stacks of one worker thread: their edges and, if planned, their sequences. */
#pragma once

#include "load/perf/stacks/branch_entries.h"
#include "load/perf/stacks/branch_ranges.h"
#include "profile/profile.h"

/*
 * A zeroed struct is empty. Its tables have the same keys as the profile's, but with raw frames in
 * place of locations, and a sample key in place of the context or event.
 */
struct branch_aggregator {
    struct branch_tables tables;
    VEC(struct pending_edge) pending; /* entries that have not been added to `tables.edges` yet */
    VEC(u32) raw_frames;              /* of the current branch stack */
    struct branch_ranges ranges;
};

void branch_aggregator_deinit(struct branch_aggregator *aggregator);

void branch_aggregator_add(struct branch_aggregator *aggregator, struct branch_reader *reader,
                           u32 sample_key, const struct load_plan *plan);

/*
 * `locations` is indexed by raw frame. `sample_keys` has each sample key's context and event. If
 * `is_last` is set, the profile may take over the aggregator's memory, so no merge may follow.
 */
void branch_aggregator_merge(struct branch_aggregator *aggregator, struct profile *profile,
                             const u32 *locations, const struct row_key *sample_keys, bool is_last);
