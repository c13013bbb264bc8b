#include "exporters/heatmap/heatmap.h"

#include "base/io/file.h"
#include "exporters/common/summary.h"
#include "exporters/heatmap/picture.h"

struct heat_table {
    struct grid grid;
    const struct heat *heat;
    struct heat_grid cells;
    size_t top;
};

static void add_object(struct heat_table *table, u32 object)
{
    const char *path = heat_object_path(table->heat, object);
    grid_text(&table->grid, grid_is_for_people(&table->grid) ? path_base(path) : path);
}

static void add_range(struct heat_table *table, u32 first_cell, u32 end_cell)
{
    struct grid *grid = &table->grid;
    const struct heat_cell *cells = table->cells.cells.items;
    u64 hits = 0;
    for (u32 cell = first_cell; cell < end_cell; cell++)
        hits = add_saturating(hits, cells[cell].hits);
    add_object(table, cells[first_cell].object);
    grid_address(grid, cells[first_cell].start);
    grid_address(grid, add_saturating(cells[end_cell - 1].start, table->cells.cell_size));
    grid_count(grid, hits);
}

static struct grid *begin_ranges(struct heat_table *table)
{
    struct grid *grid = grid_reset(&table->grid);
    grid_add_text_column(grid, "object");
    grid_add_text_column(grid, "start");
    grid_add_text_column(grid, "end");
    grid_add_number_column(grid, "hits");
    return grid;
}

static struct grid *list_bands(struct heat_table *table)
{
    struct grid *grid = begin_ranges(table);
    vec_foreach (band, &table->cells.bands)
        add_range(table, band->first_cell, band->end_cell);
    return grid;
}

static struct grid *list_cells(struct heat_table *table)
{
    struct grid *grid = begin_ranges(table);
    grid_add_text_column(grid, "functions");
    for (u32 cell = 0; cell < table->cells.cells.count; cell++) {
        add_range(table, cell, cell + 1);
        heat_write_functions(&grid->scratch, table->heat, &table->cells.cells.items[cell], ";", 0);
        grid_take_scratch(grid);
    }
    return grid;
}

static void add_set_columns(struct grid *grid)
{
    static const char *const names[] = {"hits", "instructions", "bytes", "cache_lines", "pages"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        grid_add_number_column(grid, names[i]);
}

static void add_set(struct grid *grid, const struct working_set *set)
{
    const u64 numbers[] = {set->hits, set->instructions, set->bytes, set->lines, set->pages};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        grid_count(grid, numbers[i]);
}

static struct grid *list_owners(struct heat_table *table, bool by_function)
{
    const struct heat *heat = table->heat;
    const struct heat_sum *owners = by_function ? heat->functions.items : heat->objects.items;
    size_t count = by_function ? heat->functions.count : heat->objects.count;
    struct grid *grid = grid_reset(&table->grid);
    if (by_function)
        grid_add_name_column(grid, "function");
    grid_add_text_column(grid, "object");
    add_set_columns(grid);
    for (size_t i = 0; i < rows_to_show(count, table->top); i++) {
        if (by_function)
            grid_text(grid, profile_text(heat->selection->profile, owners[i].key.function));
        add_object(table, owners[i].key.object);
        add_set(grid, &owners[i].set);
    }
    return grid;
}

static void write_table(struct heat_table *table, struct out *out, size_t width)
{
    const struct heat *heat = table->heat;
    grid_write_summary(&table->grid, out, heat->selection);
    out_text(out, heat_coverage_note(heat));
    grid_break_line(&table->grid, out);
    out_text(out, "Working set: ");
    write_working_set(out, heat, &heat->total);
    out_char(out, '\n');
    grid_write_section(list_owners(table, false), out, NULL,
                       heat->objects.count - rows_to_show(heat->objects.count, table->top), width);
    grid_write_section(list_owners(table, true), out, NULL,
                       heat->functions.count - rows_to_show(heat->functions.count, table->top),
                       width);
}

static void write_json(struct heat_table *table, struct out *out)
{
    const struct heat *heat = table->heat;
    struct json json;
    json_init(&json, out);
    json_begin_object(&json, NULL);
    json_text(&json, "event", heat->selection->name);
    json_flag(&json, "sampled", !heat->is_exact);
    json_number(&json, "cell_size", table->cells.cell_size);
    add_set_columns(grid_reset(&table->grid));
    add_set(&table->grid, &heat->total);
    json_begin_object(&json, "working_set");
    grid_write_members(&table->grid, &json, 0);
    json_end_object(&json);
    grid_write_json(list_owners(table, false), &json, "objects");
    grid_write_json(list_owners(table, true), &json, "functions");
    grid_write_json(list_bands(table), &json, "bands");
    grid_write_json(list_cells(table), &json, "cells");
    json_end_object(&json);
}

static void write_numbers(struct out *out, const struct heat *heat,
                          const struct heatmap_options *options, const struct grid_layout *layout)
{
    struct heat_table table = {.heat = heat, .top = layout->top};
    grid_init(&table.grid, layout->format, layout->colored);
    heat_grid_init(&table.cells, heat, options->cell_size ? options->cell_size : USUAL_CELL_SIZE);
    if (format_is_for_people(layout->format))
        write_table(&table, out, layout->width);
    else if (layout->format == FORMAT_JSON)
        write_json(&table, out);
    else
        grid_write_csv(options->list == HEAT_CELLS
                           ? list_cells(&table)
                           : list_owners(&table, options->list == HEAT_FUNCTIONS),
                       out);
    heat_grid_deinit(&table.cells);
    grid_deinit(&table.grid);
}

void export_heatmap(struct out *out, const struct selection *selection,
                    const struct heatmap_options *options, const struct grid_layout *layout)
{
    struct heat heat;
    heat_init(&heat, selection);
    if (layout->format == FORMAT_SVG)
        draw_heatmap(out, &heat, options->cell_size, layout->top);
    else
        write_numbers(out, &heat, options, layout);
    heat_deinit(&heat);
}
