#include "exporters/grid.h"

#include "base/text.h"

#define GUTTER 2
#define NARROWEST_TEXT 12
#define WIDEST_PADDED_TEXT 60 /* without a terminal, longer text pushes its own row aside */

void grid_deinit(struct grid *grid)
{
    vec_deinit(&grid->columns);
    vec_deinit(&grid->cells);
    arena_deinit(&grid->arena);
    out_deinit(&grid->scratch);
}

struct grid *grid_reset(struct grid *grid)
{
    grid_deinit(grid);
    *grid = (struct grid){.format = grid->format};
    return grid;
}

void grid_add_text_column(struct grid *grid, const char *name)
{
    vec_push(&grid->columns, {name, false});
}

void grid_add_number_column(struct grid *grid, const char *name)
{
    vec_push(&grid->columns, {name, true});
}

void grid_text(struct grid *grid, const char *text)
{
    vec_push(&grid->cells, text);
}

void grid_take_scratch(struct grid *grid)
{
    grid_text(grid, arena_strdup(&grid->arena, out_string(&grid->scratch)));
    out_reset(&grid->scratch);
}

void grid_count(struct grid *grid, u64 count)
{
    if (grid->format == FORMAT_TABLE)
        text_grouped(&grid->scratch, count);
    else
        out_decimal(&grid->scratch, count);
    grid_take_scratch(grid);
}

void grid_count_if(struct grid *grid, u64 known, u64 count)
{
    if (known)
        grid_count(grid, count);
    else
        grid_text(grid, NULL);
}

void write_percent(struct out *out, u64 part, u64 whole)
{
    text_rounded(out, whole ? 100 * (double)part / (double)whole : 0, 2);
}

void grid_percent(struct grid *grid, u64 part, u64 whole)
{
    if (!whole) {
        grid_text(grid, NULL);
        return;
    }
    write_percent(&grid->scratch, part, whole);
    if (grid->format == FORMAT_TABLE)
        out_char(&grid->scratch, '%');
    grid_take_scratch(grid);
}

void grid_id(struct grid *grid, i64 id)
{
    grid_text(grid, id < 0 ? NULL : arena_printf(&grid->arena, "%" PRId64, id));
}

/* The cell as it is shown, with the header as row 0. */
static const char *shown(const struct grid *grid, size_t cell, struct out *buffer)
{
    size_t columns = grid->columns.count;
    const char *text =
        cell < columns ? grid->columns.items[cell].name : grid->cells.items[cell - columns];
    text_escape(out_reset(buffer), text ? text : "", NULL);
    return out_string(buffer);
}

static size_t *measure(const struct grid *grid, size_t room, struct out *buffer)
{
    size_t columns = grid->columns.count, *widths = NEW_ARRAY(size_t, columns);
    for (size_t cell = 0; cell < columns + grid->cells.count; cell++) {
        size_t width = text_width(shown(grid, cell, buffer));
        widths[cell % columns] =
            MAX(widths[cell % columns], MIN(width, room ? room : WIDEST_PADDED_TEXT));
    }
    while (room) { /* the widest text gives way first */
        size_t total = GUTTER * (columns - 1), widest = 0, *giving = NULL;
        for (size_t i = 0; i < columns; i++) {
            total += widths[i];
            if (!grid->columns.items[i].is_number && widths[i] > MAX(widest, NARROWEST_TEXT)) {
                widest = widths[i];
                giving = &widths[i];
            }
        }
        if (total <= room || !giving)
            break;
        (*giving)--;
    }
    return widths;
}

void grid_write_table(const struct grid *grid, struct out *out, size_t room)
{
    struct out buffer = {0};
    size_t columns = grid->columns.count, *widths = measure(grid, room, &buffer), blanks = 0;
    for (size_t cell = 0; cell < columns + grid->cells.count; cell++) {
        size_t column = cell % columns, width = widths[column];
        const char *text = shown(grid, cell, &buffer);
        size_t padding = width - MIN(width, text_width(text));
        bool is_number = grid->columns.items[column].is_number,
             cut = room && text_width(text) > width;

        blanks += is_number ? padding : 0;
        if (*text) { /* so that no line ends in blanks */
            out_repeat(out, ' ', blanks);
            out_bytes(out, text, cut ? text_prefix_size(text, width - 1) : strlen(text));
            out_text(out, cut ? "…" : "");
            blanks = 0;
        }
        blanks += (is_number ? 0 : padding) + GUTTER;
        if (column + 1 == columns) {
            out_char(out, '\n');
            blanks = 0;
        }
    }
    free(widths);
    out_deinit(&buffer);
}

void write_rows_left_out(struct out *out, size_t count)
{
    if (count) {
        out_text(out, "… and ");
        text_count(out, count, "more row");
        out_text(out, "; --top 0 shows all\n");
    }
}

void grid_write_section(const struct grid *grid, struct out *out, const char *heading,
                        size_t rows_left_out, size_t width)
{
    if (grid->cells.count) {
        out_printf(out, "\n%s\n", heading);
        grid_write_table(grid, out, width);
        write_rows_left_out(out, rows_left_out);
    }
}

static void write_csv_text(struct out *out, const char *text)
{
    static const struct escapes doubled_quotes = {.ascii = {['"'] = "\"\""}};
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool quoted = strpbrk(text, ",\";");
    out_text(out, quoted ? "\"" : "");
    out_text(out, is_formula ? "'" : ""); /* which tells a spreadsheet that this is text */
    text_escape(out, text, &doubled_quotes);
    out_text(out, quoted ? "\"" : "");
}

void grid_write_csv(const struct grid *grid, struct out *out)
{
    size_t columns = grid->columns.count;
    for (size_t cell = 0; cell < columns + grid->cells.count; cell++) {
        const struct column *column = &grid->columns.items[cell % columns];
        const char *text = cell < columns ? column->name : grid->cells.items[cell - columns];
        if (text && column->is_number)
            out_text(out, text);
        else if (text)
            write_csv_text(out, text);
        out_char(out, cell % columns + 1 == columns ? '\n' : ',');
    }
}

void grid_write_json(const struct grid *grid, struct json *json, const char *key)
{
    json_begin_array(json, key);
    for (size_t cell = 0; cell < grid->cells.count;) {
        json_begin_object(json, NULL);
        vec_foreach (column, &grid->columns) {
            const char *text = grid->cells.items[cell++];
            if (text && column->is_number)
                out_text(json_member(json, column->name), text);
            else
                json_text(json, column->name, text);
        }
        json_end_object(json);
    }
    json_end_array(json);
}
