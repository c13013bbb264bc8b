/* A grid's headings and cells as people see them: escaped, and with functions' names shortened. */
#pragma once

#include "exporters/common/grid.h"

/*
 * Returns the text of each heading and then of each cell, with "" for an empty one. The cells of a
 * column of names take at most `name_width` columns. The array and its texts are in `arena`.
 */
const char **grid_shown_cells(const struct grid *grid, size_t name_width, struct arena *arena);
