/* Divides a profile's functions into the groups that chains are made of: by name or by category. */
#pragma once

#include "profile/analysis/chains/report.h"

struct grouping {
    TABLE(struct chain_group) groups; /* by name; their counts are all 0 */
    u32 *group_of;                    /* by function */
    bool *is_application;             /* by function */
};

/* The profile must be categorized. */
void grouping_init(struct grouping *grouping, const struct profile *profile, bool by_function);
void grouping_deinit(struct grouping *grouping);
