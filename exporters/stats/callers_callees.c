/* A function's callers, callees and heaviest chains. */
#include "base/text.h"
#include "exporters/stats/stats_table.h"

#define ARROW " →"
#define CHAIN_INDENT 4

static const char *name_of(struct stats_table *stats_table, u32 row)
{
    return stats_table_key_text(stats_table, row, KEY_FUNCTION);
}

/* Returns how many it left out. */
static size_t fill_links(struct stats_table *stats_table, const struct row_calls *row_calls,
                         bool of_callers, u64 whole)
{
    const struct selection *selection = stats_table->selection;
    const struct link *const *links =
        of_callers ? row_calls->callers.items : row_calls->callees.items;
    size_t count = of_callers ? row_calls->callers.count : row_calls->callees.count,
           shown = rows_to_show(count, stats_table->layout->top);
    struct grid *grid = grid_reset(&stats_table->grid);
    grid_add_text_column(grid, of_callers ? "caller" : "callee");
    grid_add_number_column(grid, "weight");
    grid_add_number_column(grid, "of total");
    if (stats_table->stats.calls)
        grid_add_number_column(grid, "calls");
    for (size_t i = 0; i < shown; i++) {
        u64 value = selection_value(selection, links[i]->weight);
        grid_text(grid,
                  name_of(stats_table, of_callers ? links[i]->key.caller : links[i]->key.callee));
        stats_table_value(stats_table, selection, value);
        grid_percent(grid, value, whole);
        if (stats_table->stats.calls)
            grid_count(grid, links[i]->calls);
    }
    return count - shown;
}

/* Goes on to a new line where the terminal ends, and returns the column that it reached. */
static size_t write_word(struct stats_table *stats_table, size_t column, const char *word,
                         enum tint tint)
{
    size_t room = stats_table->layout->width, width = text_width(word);
    if (!column || (room && column + 1 + width > room)) {
        out_char(stats_table->out, '\n');
        out_repeat(stats_table->out, ' ', column = CHAIN_INDENT - 1);
    }
    out_char(stats_table->out, ' ');
    size_t left = room > column + 2 ? room - column - 1 : width;
    write_cut(stats_table->out, word, left, false, stats_table->layout->colored ? tint : TINT_NONE);
    return column + 1 + MIN(width, left);
}

static void write_chain(struct stats_table *stats_table, const row_list *rows, u32 subject)
{
    struct out word = {0};
    size_t column = 0;
    for (size_t at = 0, end; at < rows->count; at = end) {
        u32 row = rows->items[at];
        for (end = at; end < rows->count && rows->items[end] == row;)
            end++;
        text_escape(out_reset(&word), name_of(stats_table, row), NULL);
        if (end - at > 1)
            out_printf(&word, " ×%zu", end - at);
        out_text(&word, end < rows->count ? ARROW : "");
        column = write_word(stats_table, column, out_string(&word),
                            row == subject ? TINT_BOLD : TINT_NONE);
    }
    out_char(stats_table->out, '\n');
    out_deinit(&word);
}

static void write_share(struct stats_table *stats_table, struct weight weight, u64 whole)
{
    u64 value = selection_value(stats_table->selection, weight);
    selection_write_readable(stats_table->selection, stats_table->out, value);
    out_text(stats_table->out, ", ");
    write_percent(stats_table->out, value, whole);
    out_text(stats_table->out, "% of its total");
}

static void write_heading(struct stats_table *stats_table, u32 row, u64 total)
{
    const struct chain_shape *shape = &stats_table->stats.shapes[row];
    struct out *out = stats_table->out, heading = {0};
    stats_table_fill(stats_table, (const enum block[]){BLOCK_KEYS, BLOCK_END}, &row, 1);
    vec_foreach (cell, &stats_table->grid.cells) {
        out_text(&heading, heading.size ? " · " : "── ");
        text_escape(&heading, cell->text ? cell->text : "?", NULL);
    }
    out_char(out, '\n');
    write_cut(out, out_string(&heading), stats_table->layout->width, false,
              stats_table->layout->colored ? TINT_BOLD : TINT_NONE);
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
        write_share(stats_table, shape->recursive, total);
    }
    out_char(out, '\n');
}

void stats_table_write_row_calls(struct stats_table *stats_table, u32 row,
                                 const struct callers_callees *callers_callees,
                                 const struct row_calls *row_calls)
{
    u64 total =
        selection_value(stats_table->selection, stats_table->stats.costs[row].of[COST_TOTAL]);
    write_heading(stats_table, row, total);
    for (int of_callers = true; of_callers >= false; of_callers--) {
        size_t left_out = fill_links(stats_table, row_calls, of_callers, total);
        grid_write_section(&stats_table->grid, stats_table->out, NULL, left_out,
                           stats_table->layout->width);
    }

    row_list rows = {0};
    out_text(stats_table->out, row_calls->chain_count ? "\nHeaviest chains\n" : "");
    for (size_t i = 0; i < row_calls->chain_count; i++) {
        const struct heavy_chain *chain = &callers_callees->chains.items[row_calls->chains[i]];
        out_text(stats_table->out, "  ");
        write_share(stats_table, chain->weight, total);
        heavy_chain_rows(chain, &stats_table->stats, &rows);
        write_chain(stats_table, &rows, row);
    }
    vec_deinit(&rows);
}

static void write_weight_json(struct stats_table *stats_table, struct json *json,
                              struct weight weight)
{
    const struct selection *selection = stats_table->selection;
    selection_write_value(selection, json_member(json, "weight"),
                          selection_value(selection, weight));
    if (selection->total.samples)
        json_number(json, "samples", weight.samples);
    else
        json_text(json, "samples", NULL);
}

static void write_link_json(struct stats_table *stats_table, struct json *json,
                            const struct link *link, u32 row)
{
    const struct stats_keys *keys = stats_table->options->keys;
    json_begin_object(json, NULL);
    for (size_t i = 0; i < keys->count; i++) {
        if (stats_key_is_of_frames(keys->list[i]))
            json_text(json, stats_keys_name(keys, i),
                      stats_table_key_text(stats_table, row, keys->list[i]));
    }
    write_weight_json(stats_table, json, link->weight);
    if (stats_table->stats.calls)
        json_number(json, "calls", link->calls);
    json_end_object(json);
}

void stats_table_write_row_calls_json(struct stats_table *stats_table, struct json *json,
                                      const struct row_calls *row_calls)
{
    json_begin_array(json, "callers");
    vec_foreach (link, &row_calls->callers)
        write_link_json(stats_table, json, *link, (*link)->key.caller);
    json_end_array(json);
    json_begin_array(json, "callees");
    vec_foreach (link, &row_calls->callees)
        write_link_json(stats_table, json, *link, (*link)->key.callee);
    json_end_array(json);
    json_begin_array(json, "heaviest_chains");
    for (size_t i = 0; i < row_calls->chain_count; i++)
        json_number(json, NULL, row_calls->chains[i]);
    json_end_array(json);
}

void stats_table_write_chains_json(struct stats_table *stats_table, struct json *json,
                                   const struct callers_callees *callers_callees)
{
    row_list rows = {0};
    json_begin_array(json, "heaviest_chains");
    vec_foreach (chain, &callers_callees->chains) {
        json_begin_object(json, NULL);
        write_weight_json(stats_table, json, chain->weight);
        heavy_chain_rows(chain, &stats_table->stats, &rows);
        json_begin_array(json, "frames");
        vec_foreach (row, &rows)
            json_text(json, NULL, name_of(stats_table, *row));
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    vec_deinit(&rows);
}
