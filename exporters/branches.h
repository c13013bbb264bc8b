/* The edges of branch stacks, as a table, CSV or JSON. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/stats/keys.h"
#include "profile/selection.h"

/* Edges are between functions, or with the key `address` between addresses. Labels divide them. */
void export_branches(struct out *out, const struct selection *selection,
                     const struct stats_keys *keys, const struct grid_layout *layout);
