/* A function's callers, callees and heaviest chains. */
#include "base/text.h"
#include "exporters/stats/stats_table.h"

#define ARROW " →"
#define CHAIN_INDENT 4

static const char *name_of(struct sheet *sheet, u32 row)
{
    return sheet_key_text(sheet, row, KEY_FUNCTION);
}

/* Returns how many it left out. */
static size_t fill_links(struct sheet *sheet, const struct family *family, bool of_callers,
                         u64 whole)
{
    const struct selection *selection = sheet->selection;
    const struct link *const *links = of_callers ? family->callers.items : family->callees.items;
    size_t count = of_callers ? family->callers.count : family->callees.count,
           shown = rows_to_show(count, sheet->layout->top);
    struct grid *grid = grid_reset(&sheet->grid);
    grid_add_text_column(grid, of_callers ? "caller" : "callee");
    grid_add_number_column(grid, "weight");
    grid_add_number_column(grid, "of total");
    if (sheet->stats.calls)
        grid_add_number_column(grid, "calls");
    for (size_t i = 0; i < shown; i++) {
        u64 value = selection_value(selection, links[i]->weight);
        grid_text(grid, name_of(sheet, of_callers ? links[i]->key.caller : links[i]->key.callee));
        sheet_value(sheet, selection, value);
        grid_percent(grid, value, whole);
        if (sheet->stats.calls)
            grid_count(grid, links[i]->calls);
    }
    return count - shown;
}

/* Goes on to a new line where the terminal ends, and returns the column that it reached. */
static size_t write_word(struct sheet *sheet, size_t column, const char *word, enum tint tint)
{
    size_t room = sheet->layout->width, width = text_width(word);
    if (!column || (room && column + 1 + width > room)) {
        out_char(sheet->out, '\n');
        out_repeat(sheet->out, ' ', column = CHAIN_INDENT - 1);
    }
    out_char(sheet->out, ' ');
    size_t left = room > column + 2 ? room - column - 1 : width;
    write_cut(sheet->out, word, left, false, sheet->layout->colored ? tint : TINT_NONE);
    return column + 1 + MIN(width, left);
}

static void write_chain(struct sheet *sheet, const row_list *rows, u32 subject)
{
    struct out word = {0};
    size_t column = 0;
    for (size_t at = 0, end; at < rows->count; at = end) {
        u32 row = rows->items[at];
        for (end = at; end < rows->count && rows->items[end] == row;)
            end++;
        text_escape(out_reset(&word), name_of(sheet, row), NULL);
        if (end - at > 1)
            out_printf(&word, " ×%zu", end - at);
        out_text(&word, end < rows->count ? ARROW : "");
        column =
            write_word(sheet, column, out_string(&word), row == subject ? TINT_BOLD : TINT_NONE);
    }
    out_char(sheet->out, '\n');
    out_deinit(&word);
}

static void write_share(struct sheet *sheet, struct weight weight, u64 whole)
{
    u64 value = selection_value(sheet->selection, weight);
    selection_write_readable(sheet->selection, sheet->out, value);
    out_text(sheet->out, ", ");
    write_percent(sheet->out, value, whole);
    out_text(sheet->out, "% of its total");
}

static void write_heading(struct sheet *sheet, u32 row, u64 total)
{
    const struct chain_shape *shape = &sheet->stats.shapes[row];
    struct out *out = sheet->out, heading = {0};
    sheet_fill(sheet, (const enum block[]){BLOCK_KEYS, BLOCK_END}, &row, 1);
    vec_foreach (cell, &sheet->grid.cells) {
        out_text(&heading, heading.size ? " · " : "── ");
        text_escape(&heading, cell->text ? cell->text : "?", NULL);
    }
    out_char(out, '\n');
    write_cut(out, out_string(&heading), sheet->layout->width, false,
              sheet->layout->colored ? TINT_BOLD : TINT_NONE);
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
        write_share(sheet, shape->recursive, total);
    }
    out_char(out, '\n');
}

void sheet_write_family(struct sheet *sheet, u32 row, const struct relatives *relatives,
                        const struct family *family)
{
    u64 total = selection_value(sheet->selection, sheet->stats.costs[row].of[COST_TOTAL]);
    write_heading(sheet, row, total);
    for (int of_callers = true; of_callers >= false; of_callers--) {
        size_t left_out = fill_links(sheet, family, of_callers, total);
        grid_write_section(&sheet->grid, sheet->out, NULL, left_out, sheet->layout->width);
    }

    row_list rows = {0};
    out_text(sheet->out, family->chain_count ? "\nHeaviest chains\n" : "");
    for (size_t i = 0; i < family->chain_count; i++) {
        const struct heavy_chain *chain = &relatives->chains.items[family->chains[i]];
        out_text(sheet->out, "  ");
        write_share(sheet, chain->weight, total);
        heavy_chain_rows(chain, &sheet->stats, &rows);
        write_chain(sheet, &rows, row);
    }
    vec_deinit(&rows);
}

static void write_weight_json(struct sheet *sheet, struct json *json, struct weight weight)
{
    const struct selection *selection = sheet->selection;
    selection_write_value(selection, json_member(json, "weight"),
                          selection_value(selection, weight));
    if (selection->total.samples)
        json_number(json, "samples", weight.samples);
    else
        json_text(json, "samples", NULL);
}

static void write_link_json(struct sheet *sheet, struct json *json, const struct link *link,
                            u32 row)
{
    const struct stats_keys *keys = sheet->options->keys;
    json_begin_object(json, NULL);
    for (const enum stats_key *key = keys->list; key < keys->list + keys->count; key++) {
        if (stats_key_is_of_frames(*key))
            json_text(json, stats_key_name(*key), sheet_key_text(sheet, row, *key));
    }
    write_weight_json(sheet, json, link->weight);
    if (sheet->stats.calls)
        json_number(json, "calls", link->calls);
    json_end_object(json);
}

void sheet_write_family_json(struct sheet *sheet, struct json *json, const struct family *family)
{
    json_begin_array(json, "callers");
    vec_foreach (link, &family->callers)
        write_link_json(sheet, json, *link, (*link)->key.caller);
    json_end_array(json);
    json_begin_array(json, "callees");
    vec_foreach (link, &family->callees)
        write_link_json(sheet, json, *link, (*link)->key.callee);
    json_end_array(json);
    json_begin_array(json, "heaviest_chains");
    for (size_t i = 0; i < family->chain_count; i++)
        json_number(json, NULL, family->chains[i]);
    json_end_array(json);
}

void sheet_write_chains_json(struct sheet *sheet, struct json *json,
                             const struct relatives *relatives)
{
    row_list rows = {0};
    json_begin_array(json, "heaviest_chains");
    vec_foreach (chain, &relatives->chains) {
        json_begin_object(json, NULL);
        write_weight_json(sheet, json, chain->weight);
        heavy_chain_rows(chain, &sheet->stats, &rows);
        json_begin_array(json, "frames");
        vec_foreach (row, &rows)
            json_text(json, NULL, name_of(sheet, *row));
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    vec_deinit(&rows);
}
