#include "exporters/stats.h"

#include "base/file.h"
#include "base/text.h"
#include "profile/edges.h"

struct sheet {
    struct grid grid;
    const struct selection *selection;
    const struct stats_keys *keys;
    bool with_branches;
    bool with_object; /* as a last column, though it is not a key */
};

static bool is_numeric(enum stats_key key)
{
    return key == KEY_PID || key == KEY_TID || key == KEY_CPU;
}

static void add_columns(struct sheet *sheet)
{
    struct grid *grid = &sheet->grid;
    for (size_t i = 0; i < sheet->keys->count; i++) {
        enum stats_key key = sheet->keys->list[i];
        (is_numeric(key) ? grid_add_number_column : grid_add_text_column)(grid,
                                                                          stats_key_name(key));
    }
    bool for_people = grid->format == FORMAT_TABLE;
    grid_add_number_column(grid, "self");
    grid_add_number_column(grid, for_people ? "samples" : "self_samples");
    grid_add_number_column(grid, "total");
    grid_add_number_column(grid, for_people ? "samples" : "total_samples");
    grid_add_number_column(grid, for_people ? "self%" : "self_percent");
    grid_add_number_column(grid, for_people ? "total%" : "total_percent");
    if (sheet->with_object)
        grid_add_text_column(grid, "object");
    if (sheet->with_branches) {
        grid_add_number_column(grid, "calls_in");
        grid_add_number_column(grid, "calls_out");
        grid_add_number_column(grid, for_people ? "mispredict%" : "mispredict_percent");
    }
}

static void add_key(struct sheet *sheet, const struct stats_row *row, enum stats_key key)
{
    const struct profile *profile = sheet->selection->profile;
    const struct frame_group *frame = &row->frame;
    struct grid *grid = &sheet->grid;
    const char *file =
        frame->file == EMPTY_TEXT ? UNKNOWN_NAME : profile_text(profile, frame->file);
    switch (key) {
    case KEY_FUNCTION:
        grid_text(grid, profile_text(profile, frame->function));
        break;
    case KEY_OBJECT:
        grid_text(grid,
                  frame->object == NO_ID ? UNKNOWN_NAME : profile_text(profile, frame->object));
        break;
    case KEY_FILE:
        grid_text(grid, file);
        break;
    case KEY_LINE:
        grid_text(grid, frame->file == EMPTY_TEXT
                            ? file
                            : arena_printf(&grid->arena, "%s:%" PRIu32, file, frame->line));
        break;
    case KEY_ADDRESS:
        grid_text(grid, arena_printf(&grid->arena, "0x%" PRIx64, frame->address));
        break;
    case KEY_CATEGORY:
        grid_text(grid, profile_text(profile, frame->category));
        break;
    case KEY_COMM:
        grid_text(grid, profile_text(profile, row->context.comm));
        break;
    case KEY_PID:
        grid_id(grid, row->context.pid);
        break;
    case KEY_TID:
        grid_id(grid, row->context.tid);
        break;
    case KEY_CPU:
        grid_id(grid, row->context.cpu);
        break;
    default:
        grid_text(grid, profile->inputs.items[row->context.input].name);
        break;
    }
}

static void add_weight(struct sheet *sheet, struct weight weight)
{
    const struct selection *selection = sheet->selection;
    struct grid *grid = &sheet->grid;
    u64 value = selection_value(selection, weight);
    (grid->format == FORMAT_TABLE ? selection_write_readable
                                  : selection_write_value)(selection, &grid->scratch, value);
    grid_take_scratch(grid);
    grid_count_if(grid, selection->total.samples, weight.samples);
}

static void add_row(struct sheet *sheet, const struct stats_row *row)
{
    const struct selection *selection = sheet->selection;
    u64 whole = selection_value(selection, selection->total);
    for (size_t i = 0; i < sheet->keys->count; i++)
        add_key(sheet, row, sheet->keys->list[i]);
    add_weight(sheet, row->self);
    add_weight(sheet, row->total);
    grid_percent(&sheet->grid, selection_value(selection, row->self), whole);
    grid_percent(&sheet->grid, selection_value(selection, row->total), whole);
    if (sheet->with_object) {
        const char *path =
            row->object == SEVERAL_OBJECTS ? NULL : profile_text(selection->profile, row->object);
        grid_text(&sheet->grid,
                  path && sheet->grid.format == FORMAT_TABLE ? path_base(path) : path);
    }
    if (sheet->with_branches) {
        const struct branch_traffic *traffic = &row->branches;
        grid_count_if(&sheet->grid, !traffic->unknown_in, traffic->calls_in);
        grid_count_if(&sheet->grid, !traffic->unknown_out, traffic->calls_out);
        grid_percent(&sheet->grid, traffic->out.mispredicted, traffic->out.judged);
    }
}

static void write_table(const struct sheet *sheet, struct out *out, size_t width,
                        size_t rows_left_out)
{
    const struct selection *selection = sheet->selection;
    selection_write_summary(selection, out);
    out_text(out, "\n\n");
    grid_write_table(&sheet->grid, out, width);
    write_rows_left_out(out, rows_left_out);
}

static void write_json(const struct sheet *sheet, struct out *out)
{
    const struct selection *selection = sheet->selection;
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_text(&json, "event", selection->name);
    json_text(&json, "weight", selection->by_samples ? "samples" : "period");
    json_text(&json, "unit", selection_unit(selection));
    selection_write_value(selection, json_member(&json, "total"),
                          selection_value(selection, selection->total));
    json_number(&json, "total_samples", selection->total.samples);
    grid_write_json(&sheet->grid, &json, "rows");
    json_end_object(&json);
}

void export_stats(struct out *out, const struct selection *selection, const struct stats_keys *keys,
                  const struct grid_layout *layout)
{
    struct sheet sheet = {
        .grid.format = layout->format,
        .selection = selection,
        .keys = keys,
        .with_branches = selection_has_branches(selection),
        .with_object =
            (stats_keys_have(keys, KEY_FUNCTION) || stats_keys_have(keys, KEY_ADDRESS)) &&
            !stats_keys_have(keys, KEY_OBJECT),
    };
    struct stats stats;
    stats_init(&stats, selection, keys);
    size_t shown = rows_to_show(stats.rows.count, layout->top);
    add_columns(&sheet);
    for (size_t i = 0; i < shown; i++)
        add_row(&sheet, &stats.rows.items[i]);

    if (layout->format == FORMAT_TABLE)
        write_table(&sheet, out, layout->width, stats.rows.count - shown);
    else if (layout->format == FORMAT_CSV)
        grid_write_csv(&sheet.grid, out);
    else
        write_json(&sheet, out);
    stats_deinit(&stats);
    grid_deinit(&sheet.grid);
}
