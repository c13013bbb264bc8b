/* Writes call-chain statistics, and their changes from a baseline, in any format but SVG. */
#pragma once

#include "exporters/common/grid.h"
#include "exporters/stats/options.h"

/*
 * The first selection is the main one, and the others add columns beside it. Fails without writing
 * anything if --function matches nothing, or if the profile cannot be split as `across` asks.
 */
struct error *export_stats(struct out *out, const struct selection *selections, size_t count,
                           const struct stats_options *options, const struct grid_layout *layout,
                           struct pool *pool);
