/* What the parts of the statistics exporter share: the numbers, and a grid to spell them into. */
#pragma once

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

struct sheet {
    struct out *out;
    const struct selection *selection;
    const struct stats_options *options;
    const struct grid_layout *layout;
    struct stats stats;
    VEC(struct shown_event) events; /* the subject first, and any divisor last */
    const struct shown_event *divisor;
    struct partition partition;
    struct spread *spreads; /* or NULL */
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
    BLOCK_SELF_SPREAD,
    BLOCK_TOTAL_SPREAD,
};

/* Empties the grid, and fills it with these rows. `blocks` ends with BLOCK_END. */
void sheet_fill(struct sheet *sheet, const enum block *blocks, const u32 *rows, size_t count);

/* A row's cell for a key that is not a number. It lasts as long as the grid's cells do. */
const char *sheet_key_text(struct sheet *sheet, u32 row, enum stats_key key);

/* Adds a cell. */
void sheet_value(struct sheet *sheet, const struct selection *selection, u64 value);

/* A row's callers, callees and heaviest chains, for people. */
void sheet_write_family(struct sheet *sheet, u32 row, const struct relatives *relatives,
                        const struct family *family);

/* The same as members of the row's object, with chains as places in the list that follows. */
void sheet_write_family_json(struct sheet *sheet, struct json *json, const struct family *family);
void sheet_write_chains_json(struct sheet *sheet, struct json *json,
                             const struct relatives *relatives);
