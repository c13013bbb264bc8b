/* The options of the statistics exporter. */
#pragma once

#include "profile/analysis/stats/partition.h"
#include "profile/analysis/stats/stats.h"

struct stats_options {
    const struct stats_keys *keys;
    enum cost_kind ranked_by; /* with a baseline, rows are ranked by this cost's change */
    enum part_kind across;
};
