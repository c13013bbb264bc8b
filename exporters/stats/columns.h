/* The columns of the statistics. They come in blocks, which the caller chooses and orders. */
#pragma once

#include "exporters/stats/stats_table.h"

/* A block is a group of adjacent columns. It adds no columns if the table has no data for it. */
enum block {
    BLOCK_END,
    BLOCK_KEYS,
    BLOCK_COST,
    BLOCK_OBJECT,
    BLOCK_BRANCHES,
    BLOCK_CALLS,
    BLOCK_INSTRUCTION,
    BLOCK_SHAPE,
    BLOCK_OTHER_EVENTS,
    BLOCK_RATIOS,
    BLOCK_SELF_CHANGE,
    BLOCK_TOTAL_CHANGE,
    BLOCK_SELF_IMBALANCE,
    BLOCK_TOTAL_IMBALANCE,
    BLOCK_DURATIONS,
};

/* Empties the grid, and fills it with these rows. `blocks` ends with BLOCK_END. */
void stats_table_fill(struct stats_table *table, const enum block *blocks, const u32 *rows,
                      size_t count);

/* Writes as many of the rows as the layout allows, as a section for people. */
void stats_table_write_rows(struct stats_table *table, const char *heading,
                            const enum block *blocks, const row_list *rows);

/* Adds the row's function to the grid's `nearby_names`. */
void stats_table_add_nearby(struct stats_table *table, u32 row);

/* Returns a row's text for a key that is not a label. It is valid until the grid is reset. */
const char *stats_table_key_text(struct stats_table *table, u32 row, enum stats_key key);

/* Adds a cell with a value in the selection's unit. */
void stats_table_add_value(struct stats_table *table, const struct selection *selection, u64 value);
