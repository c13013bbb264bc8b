/* Call-chain statistics, and how they differ from a baseline's, as a table, CSV or JSON. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/stats/partition.h"
#include "profile/analysis/stats/stats.h"

struct stats_options {
    const struct stats_keys *keys;
    enum cost_kind ranked_by; /* or by its change, where there is a baseline */
    enum part_kind across;
};

/*
 * The first selection is the subject, and the others are set beside it. Fails, having written
 * nothing, if no function is listed or the profile has no such parts.
 */
struct error *export_stats(struct out *out, const struct selection *selections, size_t count,
                           const struct stats_options *options, const struct grid_layout *layout);
