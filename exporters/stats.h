/* Self and total cost as a table, CSV or JSON. */
#pragma once

#include "exporters/grid.h"
#include "profile/stats.h"

void export_stats(struct out *out, const struct selection *selection, const struct stats_keys *keys,
                  const struct grid_layout *layout);
