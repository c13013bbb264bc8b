/* The stacks of a profile that have rows, as a subset that can be merged or sorted. */
#pragma once

#include "profile/analysis/merged_tree.h"
#include "profile/row_reader.h"

/* Makes a finished subset. The caller calls tree_subset_deinit(). */
static inline void tree_subset_init_from_rows(struct tree_subset *subset,
                                              const struct profile *profile)
{
    tree_subset_init(subset, &profile->stacks, profile_location_count(profile));
    for (size_t i = 0, end = profile_all_rows(profile).end; i < end; i++)
        tree_subset_choose(subset, profile_stack_at(profile, i));
    tree_subset_finish(subset);
}
