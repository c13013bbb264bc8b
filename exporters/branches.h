/* Writes the edges of branch stacks as a table, Markdown, CSV or JSON. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/stats/keys.h"
#include "profile/selection.h"

/*
 * An edge joins two functions, or two addresses if `keys` has `address`. Each label among the keys
 * splits the edges by its value.
 */
void export_branches(struct out *out, const struct selection *selection,
                     const struct stats_keys *keys, const struct grid_layout *layout);
