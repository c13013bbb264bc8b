#include "exporters/chains/chains.h"

#include "base/text.h"
#include "exporters/chains/charts.h"
#include "exporters/common/summary.h"

#define TABLE_CURVE_STEP 10

/* A chain wraps at the terminal's width or else at this one, less the room for its numbers. */
#define WRAPPED_WIDTH 120
#define ROOM_FOR_NUMBERS 34
#define ROOM_FOR_MARKS 10 /* for "> " and " ×32" */
#define NARROWEST_CHAIN 20
#define WIDEST_NAME_IN_CHAIN 40

static void add_group_column(struct grid *grid, const struct chains_view *view, const char *name)
{
    grid_add_column(grid, (struct column){name, .has_names = view->options->by_function});
}

static void add_number_columns(struct grid *grid, const char *const (*names)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = names[i][grid_is_for_people(grid)];
        if (name)
            grid_add_number_column(grid, name);
    }
}

/* A table shows only the percentage. CSV and JSON have the count before it. */
static void add_share(struct grid *grid, u64 part, u64 whole)
{
    if (!grid_is_for_people(grid))
        grid_count_if(grid, whole, part);
    grid_percent(grid, part, whole);
}

/* Each list_ function fills an empty grid, and returns how many rows it left out. */

static size_t list_shares(struct grid *grid, const struct chains_view *view, size_t top)
{
    const struct chain_report *report = view->report;
    const char *const columns[][2] = {
        {"cycles"},
        {"cycles_percent", view_cost_name(view)},
        {"entries"},
        {"entries_percent", "entries"},
        {"containing"},
        {"containing_percent", "in chains"},
        {"newest"},
        {"newest_percent", "newest"},
        {"mispredicted"},
        {"mispredicted_share_percent", "of mispredicts"},
        {"mispredict_percent", "mispredict%"},
    };
    add_group_column(grid, view, view->options->by_function ? "function" : "category");
    add_number_columns(grid, columns, ARRAY_SIZE(columns));
    if (view->options->by_function)
        grid_add_text_column(grid, "category");

    size_t rows = 0;
    for (u32 i = 0; i < report->groups.count; i++) {
        const struct chain_group *group = &report->groups.items[i];
        if (!view_shows(view, i) || (rows++ >= top && top))
            continue;
        grid_text(grid, view_group_name(view, i));
        add_share(grid, group->counts.cycles, report->total.cycles);
        add_share(grid, group->counts.entries, report->total.entries);
        add_share(grid, group->containing, report->chains);
        add_share(grid, group->ending, report->chains);
        if (!grid_is_for_people(grid))
            grid_count_if(grid, group->counts.with_prediction, group->counts.mispredicted);
        grid_percent(grid, group->counts.mispredicted,
                     group->counts.with_prediction ? report->total.mispredicted : 0);
        grid_percent(grid, group->counts.mispredicted, group->counts.with_prediction);
        if (view->options->by_function)
            grid_text(grid, profile_text(view->selection->profile, group->category));
    }
    return rows - rows_to_show(rows, top);
}

static int compare_pairs(const void *a, const void *b, void *context)
{
    const struct chain_report *report = context;
    u32 x = *(const u32 *)a, y = *(const u32 *)b;
    u64 x_chains = report->pairs[x / report->paired][x % report->paired].chains;
    u64 y_chains = report->pairs[y / report->paired][y % report->paired].chains;
    return x_chains != y_chains ? COMPARE(y_chains, x_chains) : COMPARE(x, y);
}

static size_t list_pairs(struct grid *grid, const struct chains_view *view, size_t top)
{
    static const char *const columns[][2] = {
        {"chains", "chains"}, {"chains_percent", "chains%"}, {"mean_distance", "mean distance"}};
    const struct chain_report *report = view->report;
    add_group_column(grid, view, "first");
    add_group_column(grid, view, "then");
    add_number_columns(grid, columns, ARRAY_SIZE(columns));

    size_t rows = 0, count = report->paired * report->paired;
    u32 *order = sorted_ids(count, compare_pairs, report);
    for (size_t i = 0; i < count; i++) {
        u32 first = order[i] / report->paired, then = order[i] % report->paired;
        const struct chain_pair *pair = &report->pairs[first][then];
        if (!pair->chains || (rows++ >= top && top))
            continue;
        grid_text(grid, view_group_name(view, first));
        grid_text(grid, view_group_name(view, then));
        grid_count(grid, pair->chains);
        grid_percent(grid, pair->chains, report->chains);
        text_rounded(&grid->scratch, (double)pair->distances / (double)pair->chains, 2);
        grid_take_scratch(grid);
    }
    free(order);
    return rows - rows_to_show(rows, top);
}

static size_t list_curve(struct grid *grid, const struct chains_view *view, size_t top)
{
    (void)top;
    const char *const columns[][2] = {{"chains_percent", "chains"},
                                      {"cycles_percent", view_cost_name(view)}};
    add_number_columns(grid, columns, ARRAY_SIZE(columns));
    bool brief = grid_is_for_people(grid);
    for (size_t point = brief; view->report->total.cycles && point < CURVE_POINTS; point++) {
        if (brief && point > 1 && point % TABLE_CURVE_STEP)
            continue;
        grid_percent(grid, point, CURVE_POINTS - 1);
        text_rounded(&grid->scratch, 100 * view->report->curve[point], 2);
        out_text(&grid->scratch, brief ? "%" : "");
        grid_take_scratch(grid);
    }
    return 0;
}

/* Adds a chain as a row's last cell. What exceeds `room` goes on in rows that have no numbers. */
static void add_chain(struct grid *grid, const char *const *names,
                      const struct frequent_chain *chain, size_t room)
{
    struct out run = {0};
    size_t used = 0;
    for (size_t at = 0; at < chain->length;) {
        at = write_chain_run(out_reset(&run), names, chain, at);
        size_t width = text_width(out_string(&run));
        if (used && used + 1 + width > room) {
            grid_take_scratch(grid);
            for (size_t column = 1; column < grid->columns.count; column++)
                grid_text(grid, NULL);
            used = 0;
        }
        out_printf(&grid->scratch, "%s%s", used ? " " : "", out_string(&run));
        used += (used > 0) + width;
    }
    grid_take_scratch(grid);
    out_deinit(&run);
}

static size_t room_for_chains(const struct grid *grid, const struct chains_view *view)
{
    size_t width = view->width ? view->width : WRAPPED_WIDTH;
    return grid->format != FORMAT_TABLE
               ? SIZE_MAX
               : MAX(width, ROOM_FOR_NUMBERS + NARROWEST_CHAIN) - ROOM_FOR_NUMBERS;
}

static size_t list_frequent(struct grid *grid, const struct chains_view *view, size_t top)
{
    const struct chain_report *report = view->report;
    const char *const columns[][2] = {{"count", "count"},
                                      {"chains_percent", "chains%"},
                                      {"cycles"},
                                      {"cycles_percent", view_cost_name(view)}};
    add_number_columns(grid, columns, ARRAY_SIZE(columns));
    grid_add_text_column(grid, "chain");
    size_t shown = rows_to_show(report->distinct, top), room = room_for_chains(grid, view);
    const char **names = view_whole_names(view, &grid->arena);
    if (grid_is_for_people(grid))
        view_shorten_names(view, names, 0, shown, MIN(room - ROOM_FOR_MARKS, WIDEST_NAME_IN_CHAIN),
                           &grid->arena);
    for (size_t i = 0; i < shown; i++) {
        const struct frequent_chain *chain = &report->frequent.items[i];
        grid_count(grid, chain->count);
        grid_percent(grid, chain->count, report->chains);
        add_share(grid, chain->cycles, report->total.cycles);
        add_chain(grid, names, chain, room);
    }
    return report->distinct - shown;
}

static const struct part {
    const char *key, *heading;
    size_t (*list)(struct grid *grid, const struct chains_view *view, size_t top);
} parts[PART_COUNT] = {
    [PART_SHARES] = {"shares", "Shares", list_shares},
    [PART_PAIRS] = {"pairs", "What follows what", list_pairs},
    [PART_CURVE] = {"curve", "Share of the hottest chains", list_curve},
    [PART_FREQUENT] = {"frequent", "The most frequent chains, oldest entry first", list_frequent},
};

static void list_application(struct grid *grid, const struct chains_view *view)
{
    const char *const columns[][2] = {{"cycles"},
                                      {"cycles_percent", view_cost_name(view)},
                                      {"entries"},
                                      {"entries_percent", "entries"}};
    struct branch_counts total = view->report->total, application = view->report->application;
    grid_add_text_column(grid, "side");
    add_number_columns(grid, columns, ARRAY_SIZE(columns));
    grid_text(grid, "application");
    add_share(grid, application.cycles, total.cycles);
    add_share(grid, application.entries, total.entries);
    grid_text(grid, "everything else");
    add_share(grid, total.cycles - application.cycles, total.cycles);
    add_share(grid, total.entries - application.entries, total.entries);
}

static void write_tables(struct out *out, const struct chains_view *view,
                         const struct grid_layout *layout)
{
    struct grid grid;
    grid_init(&grid, layout->format, false);
    view_write_summary(view, &grid.scratch);
    grid_write_name(&grid, out, out_string(&grid.scratch));
    out_char(out, '\n');
    list_application(grid_reset(&grid), view);
    grid_write_section(&grid, out, NULL, 0, layout->width);
    for (const struct part *part = parts;
         part < parts + (view->options->only_unmatched ? 1 : PART_COUNT); part++) {
        size_t left_out = part->list(grid_reset(&grid), view, layout->top);
        grid_write_section(&grid, out, part->heading, left_out, layout->width);
    }
    write_guesses_note(out, view->selection->profile, layout->width);
    grid_deinit(&grid);
}

static void write_json(struct out *out, const struct chains_view *view, size_t top)
{
    struct grid grid;
    grid_init(&grid, FORMAT_JSON, false);
    struct json json;
    json_init(&json, out);
    json_begin_object(&json, NULL);
    json_text(&json, "event", view->selection->name);
    json_text(&json, "source", view->report->from_call_stacks ? "call_stacks" : "branch_stacks");
    json_number(&json, "chains", view->report->chains);
    json_number(&json, "samples_without_chain", view->report->empty_stacks);
    list_application(&grid, view);
    grid_write_json(&grid, &json, "sides");
    for (const struct part *part = parts; part < parts + PART_COUNT; part++) {
        part->list(grid_reset(&grid), view, top);
        grid_write_json(&grid, &json, part->key);
    }
    json_end_object(&json);
    grid_deinit(&grid);
}

void export_chains(struct out *out, const struct selection *selection,
                   const struct chains_options *options, const struct grid_layout *layout,
                   struct pool *pool)
{
    struct chain_limits limits = {.paired = PAIRED_GROUP_LIMIT,
                                  .frequent = layout->top ? layout->top : SIZE_MAX};
    if (layout->format == FORMAT_SVG)
        limits.frequent = FREQUENT_SHOWN;
    struct chain_report *report =
        chain_report_create(selection, options->by_function, limits, pool);
    struct chains_view view = {selection, options, report, layout->width};
    if (format_is_for_people(layout->format)) {
        write_tables(out, &view, layout);
    } else if (layout->format == FORMAT_JSON) {
        write_json(out, &view, layout->top);
    } else if (layout->format == FORMAT_SVG) {
        draw_chain_charts(&view, out, layout->top);
    } else {
        struct grid grid;
        grid_init(&grid, FORMAT_CSV, false);
        parts[options->part].list(&grid, &view, layout->top);
        grid_write_csv(&grid, out);
        grid_deinit(&grid);
    }
    chain_report_destroy(report);
}
