#include "exporters/branches.h"

#include "base/io/file.h"
#include "base/text.h"
#include "exporters/common/label_columns.h"
#include "profile/analysis/edges.h"

struct edge_table {
    struct grid grid;
    const struct profile *profile;
    bool by_address;
};

static void add_columns(struct edge_table *table)
{
    struct grid *grid = &table->grid;
    bool for_people = grid_is_for_people(grid);
    grid_add_column(grid, (struct column){"from", .has_names = !table->by_address});
    grid_add_column(grid, (struct column){"to", .has_names = !table->by_address});
    grid_add_number_column(grid, "count");
    grid_add_number_column(grid, "mispredicted");
    grid_add_number_column(grid, "cycles");
    grid_add_number_column(grid, for_people ? "mispredict%" : "mispredict_percent");
    grid_add_text_column(grid, "kind");
    if (table->by_address) {
        grid_add_name_column(grid, "from_function");
        grid_add_name_column(grid, "to_function");
    }
    grid_add_text_column(grid, "from_line");
    grid_add_text_column(grid, "to_line");
    if (!for_people) {
        grid_add_text_column(grid, "from_object");
        grid_add_text_column(grid, "to_object");
    }
}

static void add_line(struct edge_table *table, u32 id)
{
    const struct location *location = profile_location(table->profile, id);
    const struct frame *frame =
        &table->profile->frames.items[location->frames[location->frame_count - 1]];
    const char *file = profile_text(table->profile, frame->file);
    file = grid_is_for_people(&table->grid) ? path_base(file) : file;
    grid_text(&table->grid, frame->line
                                ? arena_printf(&table->grid.arena, "%s:%" PRIu32, file, frame->line)
                                : NULL);
}

static void add_functions(struct edge_table *table, const struct edge_sum *edge)
{
    grid_text(&table->grid, profile_text(table->profile, edge->key.from_function));
    grid_text(&table->grid, profile_text(table->profile, edge->key.to_function));
}

static void add_row(struct edge_table *table, const struct edge_sum *edge)
{
    struct grid *grid = &table->grid;
    const struct profile *profile = table->profile;
    if (table->by_address) {
        grid_address(grid, edge->key.from_addr);
        grid_address(grid, edge->key.to_addr);
    } else {
        add_functions(table, edge);
    }
    grid_count(grid, edge->counts.entries);
    grid_count_if(grid, edge->counts.with_prediction, edge->counts.mispredicted);
    grid_count_if(grid, edge->counts.cycles, edge->counts.cycles);
    grid_percent(grid, edge->counts.mispredicted, edge->counts.with_prediction);
    grid_text(grid, branch_kind_name(edge->kind));
    if (table->by_address)
        add_functions(table, edge);
    add_line(table, edge->from);
    add_line(table, edge->to);
    if (!grid_is_for_people(grid)) {
        grid_text(grid,
                  profile_object_path(profile, profile_location(profile, edge->from)->object));
        grid_text(grid, profile_object_path(profile, profile_location(profile, edge->to)->object));
    }
}

static void write_summary(const struct grid *grid, struct out *out,
                          const struct selection *selection, struct branch_counts total)
{
    grid_write_name(grid, out, selection->name);
    out_text(out, ": ");
    text_grouped(out, total.entries);
    out_text(out, total.entries == 1 ? " branch in " : " branches in ");
    if (selection_event(selection)->is_exact)
        out_text(out, "the trace");
    else
        text_count(out, selection->total.samples, "sample");
    if (total.with_prediction) {
        out_text(out, ", ");
        write_percent(out, total.mispredicted, total.with_prediction);
        out_text(out, "% mispredicted");
    }
    out_char(out, '\n');
}

void export_branches(struct out *out, const struct selection *selection,
                     const struct stats_keys *keys, const struct grid_layout *layout)
{
    struct edge_table table = {.profile = selection->profile,
                               .by_address = stats_keys_have(keys, KEY_ADDRESS)};
    grid_init(&table.grid, layout->format, false);
    struct edge_sums edges;
    edge_sums_init(&edges, selection, keys);
    size_t shown = rows_to_show(edges.list.count, layout->top);
    for (size_t key = 0; key < keys->count; key++) {
        if (keys->labels[key])
            grid_add_label_column(&table.grid, table.profile, keys->labels[key]);
    }
    add_columns(&table);
    for (const struct edge_sum *edge = edges.list.items; edge < edges.list.items + shown; edge++) {
        for (size_t key = 0; key < keys->count; key++) {
            if (keys->labels[key])
                grid_label(&table.grid, table.profile, &edges.contexts.list.items[edge->key.group],
                           keys->labels[key]);
        }
        add_row(&table, edge);
    }

    if (format_is_for_people(layout->format)) {
        write_summary(&table.grid, out, selection, edges.total);
        grid_write_section(&table.grid, out, NULL, edges.list.count - shown, layout->width);
    } else if (layout->format == FORMAT_CSV) {
        grid_write_csv(&table.grid, out);
    } else {
        struct json json;
        json_init(&json, out);
        json_begin_object(&json, NULL);
        json_text(&json, "event", selection->name);
        json_number(&json, "total", edges.total.entries);
        grid_write_json(&table.grid, &json, "rows");
        json_end_object(&json);
    }
    edge_sums_deinit(&edges);
    grid_deinit(&table.grid);
}
