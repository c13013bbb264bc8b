#include "exporters/stats/callers_callees.h"

#include "base/text.h"
#include "exporters/common/markdown.h"
#include "exporters/stats/columns.h"
#include "profile/analysis/stats/chain_tree.h"
#include "profile/names/short_name.h"

#define WRAPPED_WIDTH 100 /* without a terminal */

static const char *name_of(struct stats_table *table, u32 row)
{
    return stats_table_key_text(table, row, KEY_FUNCTION);
}

/* Returns how many rows it left out. */
static size_t fill_links(struct stats_table *table, const struct row_calls *calls, bool of_callers,
                         u64 whole)
{
    const struct selection *selection = table->selection;
    const struct link *const *links = of_callers ? calls->callers.items : calls->callees.items;
    size_t count = of_callers ? calls->callers.count : calls->callees.count,
           shown = rows_to_show(count, table->layout->top);
    struct grid *grid = grid_reset(&table->grid);
    grid_add_name_column(grid, of_callers ? "caller" : "callee");
    grid_add_number_column(grid, "weight");
    grid_add_number_column(grid, "of total");
    if (table->stats.calls)
        grid_add_number_column(grid, "calls");
    for (size_t i = 0; i < shown; i++) {
        u64 value = selection_value(selection, links[i]->weight);
        grid_text(grid, name_of(table, of_callers ? links[i]->key.caller : links[i]->key.callee));
        stats_table_add_value(table, selection, value);
        grid_percent(grid, value, whole);
        if (table->stats.calls)
            grid_count(grid, links[i]->calls);
    }
    return count - shown;
}

static void write_branch_marks(struct out *out, const struct chain_line *line)
{
    for (u32 fork = 0; fork < line->depth; fork++) {
        bool is_open = line->open & BIT(fork);
        if (line->starts_branch && fork + 1 == line->depth)
            out_text(out, is_open ? "├─ " : "└─ ");
        else
            out_text(out, is_open ? "│  " : "   ");
    }
}

static void add_chain_line(struct stats_table *table, const struct chain_line *line, u64 total)
{
    struct grid *grid = &table->grid;
    u64 value = selection_value(table->selection, line->weight);
    if (line->starts_branch)
        stats_table_add_value(table, table->selection, value);
    else
        grid_text(grid, NULL);
    grid_percent(grid, value, line->starts_branch ? total : 0);
    write_branch_marks(&grid->scratch, line);
    grid_marked_name(
        grid, out_string(&grid->scratch), line->row == NO_ID ? "(self)" : name_of(table, line->row),
        line->repeats > 1 ? arena_printf(&grid->arena, " ×%" PRIu32, line->repeats) : "");
    out_reset(&grid->scratch);
}

static void write_chain_tree(struct stats_table *table, const struct chain_tree *tree, u32 row,
                             u64 total)
{
    struct grid *grid = grid_reset(&table->grid);
    out_text(&grid->scratch, "Hottest call chains");
    if (tree->startup_frames) {
        out_text(&grid->scratch, ", omitting ");
        text_count(&grid->scratch, tree->startup_frames, "common outer frame");
    }
    grid_write_heading(grid, table->out, out_string(&grid->scratch));
    out_reset(&grid->scratch);

    grid_add_number_column(grid, "weight");
    grid_add_number_column(grid, "of total");
    grid_add_name_column(grid, "chain");
    vec_foreach (line, &tree->lines) {
        add_chain_line(table, line, total);
        grid_tint(grid, line->row == row ? TINT_BOLD : TINT_NONE);
    }
    grid_write_aligned(grid, table->out, table->layout->width);
}

static void write_share(struct stats_table *table, struct weight weight, u64 whole)
{
    u64 value = selection_value(table->selection, weight);
    selection_write_readable(table->selection, table->out, value);
    out_text(table->out, ", ");
    write_percent(table->out, value, whole);
    out_text(table->out, "% of its total");
}

/* Writes the row's keys, with its function's whole name. */
static void write_keys(struct stats_table *table, u32 row, struct out *out)
{
    stats_table_fill(table, (const enum block[]){BLOCK_KEYS, BLOCK_END}, &row, 1);
    vec_foreach (cell, &table->grid.cells) {
        out_text(out, cell == table->grid.cells.items ? "" : " · ");
        grid_write_name(&table->grid, out, cell->text ? cell->text : "?");
    }
}

/* The tables have only shortened names, so the title wraps and loses nothing. */
static void write_title(struct stats_table *table, u32 row)
{
    size_t room = MAX(table->layout->width ? table->layout->width : WRAPPED_WIDTH, 2);
    struct out title = {0}, line = {0};
    out_text(&title, "── ");
    write_keys(table, row, &title);
    for (const char *rest = out_string(&title); *rest; rest += line.size) {
        out_bytes(out_reset(&line), rest, text_prefix_size(rest, room));
        out_char(table->out, '\n');
        write_cut(table->out, out_string(&line), 0, false,
                  table->grid.colored ? TINT_BOLD : TINT_NONE);
    }
    out_char(table->out, '\n');
    out_deinit(&title);
    out_deinit(&line);
}

static void write_markdown_title(struct stats_table *table, u32 row)
{
    struct out *out = table->out, whole = {0}, shortened = {0};
    text_escape(&whole, name_of(table, row), NULL);
    short_name(&shortened, out_string(&whole), WIDEST_NAME);
    out_text(out, "\n## ");
    markdown_write_code(out, out_string(&shortened), IN_PARAGRAPH);
    out_text(out, "\n\n");
    if (table->options->keys->count > 1 ||
        !text_equal(out_string(&whole), out_string(&shortened))) {
        write_keys(table, row, out);
        out_text(out, "\n\n");
    }
    out_deinit(&whole);
    out_deinit(&shortened);
}

/* A function then has one shortened name throughout the section. */
static void add_nearby(struct stats_table *table, const struct row_calls *calls,
                       const struct chain_tree *tree)
{
    size_t top = table->layout->top;
    for (size_t i = 0; i < rows_to_show(calls->callers.count, top); i++)
        stats_table_add_nearby(table, calls->callers.items[i]->key.caller);
    for (size_t i = 0; i < rows_to_show(calls->callees.count, top); i++)
        stats_table_add_nearby(table, calls->callees.items[i]->key.callee);
    vec_foreach (line, &tree->lines) {
        if (line->row != NO_ID)
            stats_table_add_nearby(table, line->row);
    }
}

static void write_shape(struct stats_table *table, u32 row, u64 total)
{
    const struct chain_shape *shape = &table->stats.shapes[row];
    struct out *out = table->out;
    out_text(out, "In ");
    text_count(out, shape->chains, "call chain");
    if (shape->chains)
        out_printf(out, ", at depth %" PRIu32, shape->least_depth);
    if (shape->greatest_depth > shape->least_depth) {
        out_printf(out, " to %" PRIu32 ", with a mean of ", shape->greatest_depth);
        text_rounded(out, shape->mean_depth, 1);
    }
    if (shape->recursion > 1) {
        grid_break_line(&table->grid, out);
        out_printf(out, "Recursive, up to %" PRIu32 " levels deep, in ", shape->recursion);
        write_share(table, shape->recursive, total);
    }
    out_char(out, '\n');
}

void stats_table_write_callers_callees(struct stats_table *table, u32 row,
                                       const struct callers_callees *graph,
                                       const struct row_calls *calls)
{
    u64 total = selection_value(table->selection, table->stats.costs[row].of[COST_TOTAL]);
    (table->grid.format == FORMAT_MARKDOWN ? write_markdown_title : write_title)(table, row);
    write_shape(table, row, total);

    struct chain_tree tree;
    chain_tree_init(&tree, &table->stats, graph, calls, row);
    add_nearby(table, calls, &tree);
    for (int of_callers = true; of_callers >= false; of_callers--) {
        size_t left_out = fill_links(table, calls, of_callers, total);
        grid_write_section(&table->grid, table->out, NULL, left_out, table->layout->width);
    }

    if (tree.lines.count)
        write_chain_tree(table, &tree, row, total);
    table->grid.nearby_names.count = 0;
    chain_tree_deinit(&tree);
}

static void write_weight_json(struct stats_table *table, struct json *json, struct weight weight)
{
    const struct selection *selection = table->selection;
    selection_write_value(selection, json_member(json, "weight"),
                          selection_value(selection, weight));
    if (selection->total.samples)
        json_number(json, "samples", weight.samples);
    else
        json_text(json, "samples", NULL);
}

static void write_link_json(struct stats_table *table, struct json *json, const struct link *link,
                            u32 row)
{
    const struct stats_keys *keys = table->options->keys;
    json_begin_object(json, NULL);
    for (size_t i = 0; i < keys->count; i++) {
        if (stats_key_is_of_frames(keys->list[i]))
            json_text(json, stats_keys_name(keys, i),
                      stats_table_key_text(table, row, keys->list[i]));
    }
    write_weight_json(table, json, link->weight);
    if (table->stats.calls)
        json_number(json, "calls", link->calls);
    json_end_object(json);
}

void stats_table_write_callers_callees_json(struct stats_table *table, struct json *json,
                                            const struct row_calls *calls)
{
    json_begin_array(json, "callers");
    vec_foreach (link, &calls->callers)
        write_link_json(table, json, *link, (*link)->key.caller);
    json_end_array(json);
    json_begin_array(json, "callees");
    vec_foreach (link, &calls->callees)
        write_link_json(table, json, *link, (*link)->key.callee);
    json_end_array(json);
    json_begin_array(json, "heaviest_chains");
    for (size_t i = 0; i < calls->chain_count; i++)
        json_number(json, NULL, calls->chains[i]);
    json_end_array(json);
}

void stats_table_write_chains_json(struct stats_table *table, struct json *json,
                                   const struct callers_callees *graph)
{
    row_list rows = {0};
    json_begin_array(json, "heaviest_chains");
    vec_foreach (chain, &graph->chains) {
        json_begin_object(json, NULL);
        write_weight_json(table, json, chain->weight);
        heavy_chain_rows(chain, &table->stats, &rows);
        json_begin_array(json, "frames");
        vec_foreach (row, &rows)
            json_text(json, NULL, name_of(table, *row));
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    vec_deinit(&rows);
}
