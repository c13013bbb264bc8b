/*
 * Rows and columns that can be written as an aligned table or as Markdown for people, or as CSV or
 * JSON for programs. The caller adds the columns, then the cells of each row in turn.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "exporters/common/format.h"
#include "exporters/common/json.h"

/* The output format, and how much of a table to show. */
struct grid_layout {
    enum format format;
    size_t top; /* the most rows to show; 0 for all */
    size_t
        width; /* the terminal's width; 0 without a terminal, and then only names are shortened */
    bool colored;
};

/* The most columns that a function's name takes in a table. */
#define WIDEST_NAME 72

/* The significant digits of a ratio: in tables, and in CSV and JSON. */
#define READABLE_DIGITS 3
#define EXACT_DIGITS 12

/* A table that is too wide for the terminal drops columns, starting from the end of this list. */
enum column_need {
    COLUMN_ESSENTIAL,
    COLUMN_ASKED_FOR, /* a note beneath the table says if one was dropped */
    COLUMN_USEFUL,
    COLUMN_WELCOME,
    COLUMN_EXTRA,
    COLUMN_UNSHOWN, /* only CSV and JSON have it */
};

struct column {
    const char *name;
    bool is_number; /* also set for other values that JSON does not quote */
    bool keeps_end; /* long text is cut at its start, as suits a path */
    enum column_need need;
    bool has_names; /* its cells are functions' names, which are shortened for people */
    bool is_prose; /* its cells are perfconv's own sentences, which Markdown does not set as code */
};

enum tint { TINT_NONE, TINT_BOLD, TINT_FAINT, TINT_RISE, TINT_FALL };

struct grid_cell {
    const char *text; /* NULL where there is no value */
    enum tint tint;
    u8 prefix_size, suffix_size; /* the bytes around a name that are not part of it */
};

struct grid {
    enum format format;
    bool colored;
    VEC(struct column) columns;
    VEC(struct grid_cell) cells;

    /*
     * The names in neighbouring tables, from which this one's must differ when shortened. The
     * caller fills and empties the list, and grid_reset() keeps it. The names are borrowed.
     */
    VEC(const char *) nearby_names;
    struct arena arena;
    struct out scratch;
};

/* `format` decides how numbers are written. `colored` lets a table use terminal colours. */
void grid_init(struct grid *grid, enum format format, bool colored);
void grid_deinit(struct grid *grid);

static inline bool grid_is_for_people(const struct grid *grid)
{
    return format_is_for_people(grid->format);
}

/* Removes all columns and cells, so that the grid can be reused. Returns `grid`. */
struct grid *grid_reset(struct grid *grid);

void grid_add_column(struct grid *grid, struct column column);
void grid_add_text_column(struct grid *grid, const char *name);
void grid_add_name_column(struct grid *grid, const char *name);
void grid_add_number_column(struct grid *grid, const char *name);

/* Each of the following adds one cell. The grid borrows `text`, and NULL leaves the cell empty. */
void grid_text(struct grid *grid, const char *text);
void grid_count(struct grid *grid, u64 count);

/* These leave the cell empty if `known`, or `whole`, is 0. */
void grid_count_if(struct grid *grid, u64 known, u64 count);
void grid_percent(struct grid *grid, u64 part, u64 whole);

/* NAN leaves the cell empty. */
void grid_ratio(struct grid *grid, double ratio);

/* Adds an id such as a pid. A negative id leaves the cell empty. */
void grid_id(struct grid *grid, i64 id);

/* Adds an address as hexadecimal text. */
void grid_address(struct grid *grid, u64 address);

/* Adds a function's name between two marks, which are short and need no escaping. */
void grid_marked_name(struct grid *grid, const char *prefix, const char *name, const char *suffix);

/* For any other cell: write to grid->scratch, then call this. */
void grid_take_scratch(struct grid *grid);

/* Sets the style of the last cell added. Only a coloured table shows it. */
void grid_tint(struct grid *grid, enum tint tint);

/*
 * Writes an aligned table, or a Markdown one if that is the grid's format. In Markdown a blank line
 * must come before it and after it.
 */
void grid_write_table(const struct grid *grid, struct out *out, size_t width);

/* Writes an aligned table in either format, for cells whose indentation matters. */
void grid_write_aligned(const struct grid *grid, struct out *out, size_t width);

/*
 * Writes a blank line, the heading unless it is NULL, and the table. An empty grid writes nothing.
 */
void grid_write_section(const struct grid *grid, struct out *out, const char *heading,
                        size_t rows_left_out, size_t width);

/*
 * These write the text around tables, in the grid's format. A heading has a blank line before it,
 * and is perfconv's own text. grid_write_name() takes any text, and escapes it. grid_break_line()
 * ends a line that another follows directly.
 */
void grid_write_heading(const struct grid *grid, struct out *out, const char *heading);
void grid_write_name(const struct grid *grid, struct out *out, const char *text);
void grid_break_line(const struct grid *grid, struct out *out);

void grid_write_csv(const struct grid *grid, struct out *out);

/* Writes the rows as an array of objects. */
void grid_write_json(const struct grid *grid, struct json *json, const char *key);

/* Writes one row as members of an object that the caller has begun. */
void grid_write_members(const struct grid *grid, struct json *json, size_t row);

/* Writes text that is already escaped, cut to `room` terminal columns unless `room` is 0. */
void write_cut(struct out *out, const char *text, size_t room, bool keeps_end, enum tint tint);

/* Writes a percentage with two decimals and no percent sign: "12.50". */
void write_percent(struct out *out, u64 part, u64 whole);

static inline size_t rows_to_show(size_t count, size_t top)
{
    return top ? MIN(count, top) : count;
}

/* Writes the note beneath an aligned table that omits `count` rows, unless `count` is 0. */
void write_rows_left_out(struct out *out, size_t count);
