/* Writes the analysis of chains, by category or by function, as tables, CSV, JSON or SVG charts. */
#pragma once

#include "base/pool.h"
#include "exporters/chains/options.h"
#include "exporters/common/grid.h"
#include "profile/analysis/chains/chains.h"

void export_chains(struct out *out, const struct selection *selection,
                   const struct chains_options *options, const struct grid_layout *layout,
                   struct pool *pool);
