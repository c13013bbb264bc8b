/* The line above a table that says what its numbers count. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/selection.h"

/* Writes selection_write_summary() in the grid's format, without ending the line. */
void grid_write_summary(const struct grid *grid, struct out *out,
                        const struct selection *selection);
