/* A column of a table for one label of --by. */
#pragma once

#include "exporters/common/grid.h"
#include "profile/contexts.h"

/* It is a column of numbers, unless some sample has text for the label. */
void grid_add_label_column(struct grid *grid, const struct profile *profile, const char *key);

/* The cell is empty if the context lacks the label. */
void grid_label(struct grid *grid, const struct profile *profile, const struct context *context,
                const char *key);
