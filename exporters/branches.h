/* The edges of branch stacks, as a table, CSV or JSON. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/selection.h"

/* What a profile should be loaded with; by address, DETAIL_ADDRESSES too. */
#define BRANCHES_DETAILS (DETAIL_BRANCHES | DETAIL_BRANCH_EVENT | DETAIL_LINES)

void export_branches(struct out *out, const struct selection *selection, bool by_address,
                     const struct grid_layout *layout);
