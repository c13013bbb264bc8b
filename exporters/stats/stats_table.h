/* What the parts of the statistics exporter share: the numbers, and a grid to spell them into. */
#pragma once

#include "exporters/common/label_columns.h"
#include "exporters/stats/stats.h"
#include "profile/analysis/stats/callers_callees.h"
#include "profile/analysis/stats/imbalance.h"

#define NOISE_MARK "~"

struct shown_event {
    const struct selection *selection;
    const struct cost *costs;
    const char *name;   /* unlike any other's */
    const char *letter; /* which stands for it in a table's headings */
};

struct stats_table {
    struct out *out;
    const struct selection *selection;
    const struct stats_options *options;
    const struct grid_layout *layout;
    struct stats stats;
    VEC(struct shown_event) events; /* the subject first, and any divisor last */
    const struct shown_event *divisor;
    struct partition partition;
    struct imbalance *imbalances; /* or NULL */
    struct grid grid;
    struct arena arena;
};

/* Runs of columns. One that the sheet has nothing for adds none. */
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
};

/* Empties the grid, and fills it with these rows. `blocks` ends with BLOCK_END. */
void stats_table_fill(struct stats_table *stats_table, const enum block *blocks, const u32 *rows,
                      size_t count);

/* A row's cell for a key that is not a number. It lasts as long as the grid's cells do. */
const char *stats_table_key_text(struct stats_table *stats_table, u32 row, enum stats_key key);

/* Adds a cell. */
void stats_table_value(struct stats_table *stats_table, const struct selection *selection,
                       u64 value);

/* A row's callers, callees and heaviest chains, for people. */
void stats_table_write_row_calls(struct stats_table *stats_table, u32 row,
                                 const struct callers_callees *callers_callees,
                                 const struct row_calls *row_calls);

/* The same as members of the row's object, with chains as places in the list that follows. */
void stats_table_write_row_calls_json(struct stats_table *stats_table, struct json *json,
                                      const struct row_calls *row_calls);
void stats_table_write_chains_json(struct stats_table *stats_table, struct json *json,
                                   const struct callers_callees *callers_callees);
