#include "exporters/common/grid.h"

#include "base/text.h"

#include <math.h>

void grid_init(struct grid *grid, enum format format, bool colored)
{
    *grid = (struct grid){.format = format, .colored = colored && format == FORMAT_TABLE};
}

void grid_deinit(struct grid *grid)
{
    vec_deinit(&grid->columns);
    vec_deinit(&grid->cells);
    vec_deinit(&grid->nearby_names);
    arena_deinit(&grid->arena);
    out_deinit(&grid->scratch);
}

struct grid *grid_reset(struct grid *grid)
{
    grid->columns.count = grid->cells.count = 0;
    arena_deinit(&grid->arena);
    grid->arena = (struct arena){0};
    out_reset(&grid->scratch);
    return grid;
}

void grid_add_column(struct grid *grid, struct column column)
{
    vec_push(&grid->columns, column);
}

void grid_add_text_column(struct grid *grid, const char *name)
{
    grid_add_column(grid, (struct column){.name = name});
}

void grid_add_name_column(struct grid *grid, const char *name)
{
    grid_add_column(grid, (struct column){.name = name, .has_names = true});
}

void grid_add_number_column(struct grid *grid, const char *name)
{
    grid_add_column(grid, (struct column){.name = name, .is_number = true});
}

void grid_text(struct grid *grid, const char *text)
{
    vec_push(&grid->cells, {.text = text});
}

void grid_marked_name(struct grid *grid, const char *prefix, const char *name, const char *suffix)
{
    vec_push(&grid->cells, {.text = arena_printf(&grid->arena, "%s%s%s", prefix, name, suffix),
                            .prefix_size = strlen(prefix),
                            .suffix_size = strlen(suffix)});
}

void grid_take_scratch(struct grid *grid)
{
    grid_text(grid, arena_strdup(&grid->arena, out_string(&grid->scratch)));
    out_reset(&grid->scratch);
}

void grid_count(struct grid *grid, u64 count)
{
    if (grid_is_for_people(grid))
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
    if (grid_is_for_people(grid))
        out_char(&grid->scratch, '%');
    grid_take_scratch(grid);
}

void grid_id(struct grid *grid, i64 id)
{
    grid_text(grid, id < 0 ? NULL : arena_printf(&grid->arena, "%" PRId64, id));
}

void grid_address(struct grid *grid, u64 address)
{
    grid_text(grid, arena_printf(&grid->arena, "0x%" PRIx64, address));
}

void grid_ratio(struct grid *grid, double ratio)
{
    if (isnan(ratio)) {
        grid_text(grid, NULL);
    } else if (grid_is_for_people(grid) && ratio >= 1000 && ratio < 0x1p63) {
        grid_count(grid, (u64)round(ratio));
    } else {
        text_significant(&grid->scratch, ratio,
                         grid_is_for_people(grid) ? READABLE_DIGITS : EXACT_DIGITS);
        grid_take_scratch(grid);
    }
}

void grid_tint(struct grid *grid, enum tint tint)
{
    vec_last(&grid->cells)->tint = tint;
}

static void write_csv_text(struct out *out, const char *text)
{
    static const struct escapes doubled_quotes = {.ascii = {['"'] = "\"\""}};
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool quoted = strpbrk(text, ",\";");
    out_text(out, quoted ? "\"" : "");
    out_text(out, is_formula ? "'" : ""); /* so that a spreadsheet treats it as text */
    text_escape(out, text, &doubled_quotes);
    out_text(out, quoted ? "\"" : "");
}

void grid_write_csv(const struct grid *grid, struct out *out)
{
    size_t columns = grid->columns.count;
    for (size_t cell = 0; cell < columns + grid->cells.count; cell++) {
        const struct column *column = &grid->columns.items[cell % columns];
        const char *text = cell < columns ? column->name : grid->cells.items[cell - columns].text;
        if (text && column->is_number && cell >= columns)
            out_text(out, text);
        else if (text)
            write_csv_text(out, text);
        out_char(out, cell % columns + 1 == columns ? '\n' : ',');
    }
}

void grid_write_members(const struct grid *grid, struct json *json, size_t row)
{
    const struct grid_cell *cell = &grid->cells.items[row * grid->columns.count];
    vec_foreach (column, &grid->columns) {
        const char *text = cell++->text;
        if (text && column->is_number)
            out_text(json_member(json, column->name), text);
        else
            json_text(json, column->name, text);
    }
}

void grid_write_json(const struct grid *grid, struct json *json, const char *key)
{
    json_begin_array(json, key);
    for (size_t row = 0; row * grid->columns.count < grid->cells.count; row++) {
        json_begin_object(json, NULL);
        grid_write_members(grid, json, row);
        json_end_object(json);
    }
    json_end_array(json);
}
