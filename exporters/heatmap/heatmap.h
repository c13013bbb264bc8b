/* The code heat map: a picture of each object's addresses, or its numbers, with the working set. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/heat.h"

#define USUAL_CELL_SIZE 64

struct heatmap_options {
    u64 cell_size; /* 0: the usual one, or for a picture as much larger as keeps it small */
    enum { HEAT_CELLS, HEAT_OBJECTS, HEAT_FUNCTIONS } list; /* that CSV has */
};

void export_heatmap(struct out *out, const struct selection *selection,
                    const struct heatmap_options *options, const struct grid_layout *layout);
