/* Writes the code heat map and working sets, as an SVG of each object's addresses or as numbers. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/heat.h"

struct heatmap_options {
    u64 cell_size; /* in bytes; 0 for the default, which an SVG raises to stay small */
    enum { HEAT_CELLS, HEAT_OBJECTS, HEAT_FUNCTIONS } list; /* the list to write as CSV */
};

void export_heatmap(struct out *out, const struct selection *selection,
                    const struct heatmap_options *options, const struct grid_layout *layout);
