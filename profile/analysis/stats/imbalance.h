/*
 * The least and greatest cost of each row across the parts of a partition, such as threads or
 * inputs, for --across. A row is compared across the parts that have any weight in its group of
 * contexts. Its cost is 0 in a part that never ran it. Nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/partition.h"
#include "profile/analysis/stats/stats.h"

struct extreme {
    u64 value;
    u32 part; /* the first part with this value */
};

struct imbalance {
    u32 parts; /* 0 if the row's contexts have no weight at all */
    struct extreme least[COST_KINDS], greatest[COST_KINDS];
};

/* Returns an array by row, which the caller frees. */
struct imbalance *find_imbalances(const struct stats *stats, const struct partition *partition);

static inline double imbalance_mean(const struct stats *stats, const struct imbalance *imbalances,
                                    u32 row, enum cost_kind kind)
{
    return (double)selection_value(stats->selection, stats->costs[row].of[kind]) /
           MAX(imbalances[row].parts, 1);
}
