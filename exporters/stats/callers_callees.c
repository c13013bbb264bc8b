#include "exporters/stats/callers_callees.h"

#include "base/text.h"
#include "exporters/stats/columns.h"

#define ARROW " →"
#define CHAIN_INDENT 4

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
    grid_add_text_column(grid, of_callers ? "caller" : "callee");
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

/* Wraps at the terminal's width, and returns the column after the word. */
static size_t write_word(struct stats_table *table, size_t column, const char *word, enum tint tint)
{
    size_t room = table->layout->width, width = text_width(word);
    if (!column || (room && column + 1 + width > room)) {
        out_char(table->out, '\n');
        out_repeat(table->out, ' ', column = CHAIN_INDENT - 1);
    }
    out_char(table->out, ' ');
    size_t left = room > column + 2 ? room - column - 1 : width;
    write_cut(table->out, word, left, false, table->layout->colored ? tint : TINT_NONE);
    return column + 1 + MIN(width, left);
}

static void write_chain(struct stats_table *table, const row_list *rows, u32 highlighted)
{
    struct out word = {0};
    size_t column = 0;
    for (size_t at = 0, end; at < rows->count; at = end) {
        u32 row = rows->items[at];
        for (end = at; end < rows->count && rows->items[end] == row;)
            end++;
        text_escape(out_reset(&word), name_of(table, row), NULL);
        if (end - at > 1)
            out_printf(&word, " ×%zu", end - at);
        out_text(&word, end < rows->count ? ARROW : "");
        column = write_word(table, column, out_string(&word),
                            row == highlighted ? TINT_BOLD : TINT_NONE);
    }
    out_char(table->out, '\n');
    out_deinit(&word);
}

static void write_share(struct stats_table *table, struct weight weight, u64 whole)
{
    u64 value = selection_value(table->selection, weight);
    selection_write_readable(table->selection, table->out, value);
    out_text(table->out, ", ");
    write_percent(table->out, value, whole);
    out_text(table->out, "% of its total");
}

static void write_heading(struct stats_table *table, u32 row, u64 total)
{
    const struct chain_shape *shape = &table->stats.shapes[row];
    struct out *out = table->out, heading = {0};
    stats_table_fill(table, (const enum block[]){BLOCK_KEYS, BLOCK_END}, &row, 1);
    vec_foreach (cell, &table->grid.cells) {
        out_text(&heading, heading.size ? " · " : "── ");
        text_escape(&heading, cell->text ? cell->text : "?", NULL);
    }
    out_char(out, '\n');
    write_cut(out, out_string(&heading), table->layout->width, false,
              table->layout->colored ? TINT_BOLD : TINT_NONE);
    out_deinit(&heading);

    out_text(out, "\nIn ");
    text_count(out, shape->chains, "chain");
    if (shape->chains)
        out_printf(out, ", at depth %" PRIu32, shape->least_depth);
    if (shape->greatest_depth > shape->least_depth) {
        out_printf(out, " to %" PRIu32 ", with a mean of ", shape->greatest_depth);
        text_rounded(out, shape->mean_depth, 1);
    }
    if (shape->recursion > 1) {
        out_printf(out, "\nRecursive, up to %" PRIu32 " times, for ", shape->recursion);
        write_share(table, shape->recursive, total);
    }
    out_char(out, '\n');
}

void stats_table_write_callers_callees(struct stats_table *table, u32 row,
                                       const struct callers_callees *graph,
                                       const struct row_calls *calls)
{
    u64 total = selection_value(table->selection, table->stats.costs[row].of[COST_TOTAL]);
    write_heading(table, row, total);
    for (int of_callers = true; of_callers >= false; of_callers--) {
        size_t left_out = fill_links(table, calls, of_callers, total);
        grid_write_section(&table->grid, table->out, NULL, left_out, table->layout->width);
    }

    row_list rows = {0};
    out_text(table->out, calls->chain_count ? "\nHeaviest chains\n" : "");
    for (size_t i = 0; i < calls->chain_count; i++) {
        const struct heavy_chain *chain = &graph->chains.items[calls->chains[i]];
        out_text(table->out, "  ");
        write_share(table, chain->weight, total);
        heavy_chain_rows(chain, &table->stats, &rows);
        write_chain(table, &rows, row);
    }
    vec_deinit(&rows);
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
