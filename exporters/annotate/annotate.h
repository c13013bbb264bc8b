/*
 * Writes functions with the cost of each source line or instruction. A table folds the lines that
 * are far from any cost. CSV and JSON have a row for each line or instruction that the table shows.
 * The source text comes from the profile's `sources`. Nothing here fails.
 */
#pragma once

#include "exporters/common/grid.h"
#include "profile/analysis/annotate/annotation.h"

void export_annotation(struct out *out, const struct annotation *annotation,
                       const struct grid_layout *layout);
