/*
 * The order of a pprof profile's samples, and the ids of its locations. Both are the same in every
 * run, and both make the file quick to compress and to read.
 *
 * Samples are in the order of a walk of the stack tree, so each mostly repeats the one before. The
 * locations that are in the most stacks get the smallest ids, since those take the fewest bytes.
 */
#pragma once

#include "profile/analysis/row_stacks.h"

/* By location: its id in the file, or 0 if no sample has it. The caller frees the array. */
u32 *pprof_number_locations(const struct profile *profile, const struct tree_subset *stacks);

/* The rows of node N are at positions[first[N]] up to positions[first[N + 1]]. */
struct sorted_rows {
    struct prefix_tree stacks; /* numbered depth first */
    u32 *first, *positions;
};

/* This deinitializes `stacks`, as soon as it can do without them. */
void sorted_rows_init(struct sorted_rows *sorted, const struct profile *profile,
                      struct tree_subset *stacks, struct pool *pool);
void sorted_rows_deinit(struct sorted_rows *sorted);
