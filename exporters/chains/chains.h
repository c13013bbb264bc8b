/* Chains by category or by function: as tables, CSV, JSON, or a page of charts in SVG. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/chains.h"

enum chains_part { PART_SHARES, PART_PAIRS, PART_CURVE, PART_FREQUENT, PART_COUNT };

struct chains_options {
    bool by_function;
    bool only_unmatched;   /* among the shares, only the functions that no category matched */
    enum chains_part part; /* CSV can hold only one */
};

void export_chains(struct out *out, const struct selection *selection,
                   const struct chains_options *options, const struct grid_layout *layout);
