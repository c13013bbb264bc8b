/*
 * Rows and columns that can be written as an aligned table for people, or as CSV or JSON for
 * programs. The caller adds the columns, then the cells of each row in turn.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "exporters/common/json.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_SVG };

/* Takes "table", "csv", "json" or "svg". Leaves `format` alone for any other name. */
bool format_named(const char *name, enum format *format);

/* How much room a table has, and which of its rows to show. */
struct grid_layout {
    enum format format;
    size_t top;   /* rows; 0 for all */
    size_t width; /* of the terminal; 0 if there is none, and then no text is cut */
    bool colored;
};

/* How many digits of a ratio people get, and programs. */
#define READABLE_DIGITS 3
#define EXACT_DIGITS 12

/* A table that is too wide for the terminal leaves out columns, the later kinds first. */
enum column_need {
    COLUMN_ESSENTIAL,
    COLUMN_ASKED_FOR, /* the table says so if it leaves one out */
    COLUMN_USEFUL,
    COLUMN_WELCOME,
    COLUMN_EXTRA,
    COLUMN_UNSHOWN, /* only CSV and JSON have it */
};

struct column {
    const char *name;
    bool is_number; /* or anything else that JSON takes without quotes */
    bool keeps_end; /* text that is too long loses its start instead, as suits a path */
    enum column_need need;
};

enum tint { TINT_NONE, TINT_BOLD, TINT_FAINT, TINT_RISE, TINT_FALL };

struct grid_cell {
    const char *text; /* NULL where there is no value */
    enum tint tint;
};

/* Set `format`, which decides how numbers are spelled, and perhaps `colored`. Zero the rest. */
struct grid {
    enum format format;
    bool colored;
    VEC(struct column) columns;
    VEC(struct grid_cell) cells;
    struct arena arena;
    struct out scratch;
};

void grid_deinit(struct grid *grid);

/* Empties it for the next list. */
struct grid *grid_reset(struct grid *grid);

void grid_add_column(struct grid *grid, struct column column);
void grid_add_text_column(struct grid *grid, const char *name);
void grid_add_number_column(struct grid *grid, const char *name);

/* The text is borrowed. NULL leaves the cell empty. */
void grid_text(struct grid *grid, const char *text);
void grid_count(struct grid *grid, u64 count);

/* These leave the cell empty if `known`, or `whole`, is 0. */
void grid_count_if(struct grid *grid, u64 known, u64 count);
void grid_percent(struct grid *grid, u64 part, u64 whole);

/* NAN leaves the cell empty. */
void grid_ratio(struct grid *grid, double ratio);

/* A pid or the like. A negative one leaves the cell empty. */
void grid_id(struct grid *grid, i64 id);

/* In hexadecimal, as text. */
void grid_address(struct grid *grid, u64 address);

/* For any other cell: write to grid->scratch, then call this. */
void grid_take_scratch(struct grid *grid);

/* Of the newest cell, in a table that is coloured. */
void grid_tint(struct grid *grid, enum tint tint);

void grid_write_table(const struct grid *grid, struct out *out, size_t width);

/* A table beneath a blank line and any heading, unless it has no rows. */
void grid_write_section(const struct grid *grid, struct out *out, const char *heading,
                        size_t rows_left_out, size_t width);

void grid_write_csv(const struct grid *grid, struct out *out);

/* As an array of objects. */
void grid_write_json(const struct grid *grid, struct json *json, const char *key);

/* One row, as members of an object that the caller has begun. */
void grid_write_members(const struct grid *grid, struct json *json, size_t row);

/* Escaped text in at most `room` columns, unless that is 0. */
void write_cut(struct out *out, const char *text, size_t room, bool keeps_end, enum tint tint);

/* A share with two decimals and no sign: "12.50". */
void write_percent(struct out *out, u64 part, u64 whole);

static inline size_t rows_to_show(size_t count, size_t top)
{
    return top ? MIN(count, top) : count;
}

/* The line beneath a table that was cut. Nothing for 0. */
void write_rows_left_out(struct out *out, size_t count);
