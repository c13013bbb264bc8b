/*
 * Lays the spots of a `struct heat` out in cells of one size, for the heat map. The grid refers to
 * spots by their place, and so is of use only with that heat.
 */
#pragma once

#include "profile/analysis/heat.h"

/* An instruction belongs to the cell that it begins in. */
struct heat_cell {
    u64 start, hits;
    u32 object;
    u32 first_instruction, end_instruction;
};

/* Cells that have no large gap between them. */
struct heat_band {
    u32 first_cell, end_cell;
};

#define CELLS_IN_A_ROW 128

struct heat_grid {
    u64 cell_size;
    VEC(struct heat_cell) cells; /* those with hits, in the order of the spots */
    VEC(struct heat_band) bands;
    u64 rows; /* that all the bands take */
    u64 most_hits;
};

void heat_grid_init(struct heat_grid *grid, const struct heat *heat, u64 cell_size);
void heat_grid_deinit(struct heat_grid *grid);

static inline u64 heat_grid_row(const struct heat_grid *grid, u32 cell)
{
    return grid->cells.items[cell].start / grid->cell_size / CELLS_IN_A_ROW;
}

/* The names of a cell's functions in order of address. At most `limit`, unless that is 0. */
void heat_write_functions(struct out *out, const struct heat *heat, const struct heat_cell *cell,
                          const char *separator, size_t limit);
