/*
 * Lays the instructions of a `struct heat` out in the cells of the heat map, which each cover the
 * same number of bytes. The grid owns its cells, and they refer to that heat's instructions by
 * index. Nothing here fails.
 */
#pragma once

#include "profile/analysis/heat.h"

/* An instruction belongs to the cell that it begins in. */
struct heat_cell {
    u64 start, hits;
    u32 object;
    u32 first_instruction, end_instruction;
};

/* A run of cells that are close together in one object. */
struct heat_band {
    u32 first_cell, end_cell;
};

#define CELLS_IN_A_ROW 128

/* This many rows without a hit end a band. */
#define BAND_BREAK_ROWS 4

struct heat_grid {
    u64 cell_size;
    VEC(struct heat_cell) cells; /* only those with hits, in the order of the instructions */
    VEC(struct heat_band) bands;
    u64 rows; /* the height of all the bands together */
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
