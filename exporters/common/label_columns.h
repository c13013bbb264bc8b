/* Adds a grid's column and cells for a label that --by names. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/contexts.h"

/* The column is numeric unless some sample has a text value for the label. */
void grid_add_label_column(struct grid *grid, const struct profile *profile, const char *key);

/* The cell is empty if the context lacks the label. */
void grid_label(struct grid *grid, const struct profile *profile, const struct context *context,
                const char *key);
