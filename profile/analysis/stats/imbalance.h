/*
 * How unevenly each row's cost falls on threads, inputs or other parts. A row is compared across
 * the parts that have any weight in its group of contexts, and is 0 in those that never ran it.
 */
#pragma once

#include "profile/analysis/stats/partition.h"
#include "profile/analysis/stats/stats.h"

struct extreme {
    u64 value;
    u32 part; /* the first that has it */
};

struct imbalance {
    u32 parts; /* 0 if the row's contexts have no weight at all */
    struct extreme least[COST_KINDS], greatest[COST_KINDS];
};

/* By row. The caller frees it. */
struct imbalance *find_imbalances(const struct stats *stats, const struct partition *partition);

static inline double imbalance_mean(const struct stats *stats, const struct imbalance *imbalances,
                                    u32 row, enum cost_kind kind)
{
    return (double)selection_value(stats->selection, stats->costs[row].of[kind]) /
           MAX(imbalances[row].parts, 1);
}
