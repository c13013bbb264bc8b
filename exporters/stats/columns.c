/*
 * Each block has a head_ function that adds its columns, and a fill_ function that adds a row's
 * cells.
 */
#include "exporters/stats/columns.h"

#include "base/io/file.h"
#include "base/text.h"
#include "profile/analysis/compare/comparison.h"
#include "profile/units.h"

#include <math.h>

#define GRID_PRINTF(table, ...) arena_printf(&(table)->grid.arena, __VA_ARGS__)

static bool for_people(const struct stats_table *table)
{
    return grid_is_for_people(&table->grid);
}

static void number_column(struct stats_table *table, const char *name, const char *heading,
                          enum column_need need)
{
    grid_add_column(&table->grid,
                    (struct column){for_people(table) ? heading : name, true, .need = need});
}

static struct column *text_column(struct stats_table *table, const char *name, const char *heading,
                                  enum column_need need)
{
    grid_add_column(&table->grid,
                    (struct column){for_people(table) ? heading : name, .need = need});
    return vec_last(&table->grid.columns);
}

void stats_table_add_value(struct stats_table *table, const struct selection *selection, u64 value)
{
    (for_people(table) ? selection_write_readable
                       : selection_write_value)(selection, &table->grid.scratch, value);
    grid_take_scratch(&table->grid);
}

/* Adds a cell with a mean, which is in the event's unit and is NAN if there is none. */
static void add_mean(struct stats_table *table, double mean)
{
    if (for_people(table) && !isnan(mean) &&
        unit_write_amount(&table->grid.scratch, selection_unit(table->selection), mean))
        grid_take_scratch(&table->grid);
    else
        grid_ratio(&table->grid, mean);
}

/* People are not shown totals that only repeat the self costs. */
static enum column_need need_of(const struct stats_table *table, enum cost_kind kind,
                                enum column_need need)
{
    return table->has_totals || kind == table->options->ranked_by ? need : COLUMN_UNSHOWN;
}

/* A time or a size has its unit in each cell, and a count needs none. */
static const char *heading_with_unit(struct stats_table *table, const char *heading,
                                     const struct selection *selection)
{
    const char *unit = selection_unit(selection);
    return !*unit || text_equal(unit, UNIT_COUNT) || unit_is_time_or_size(unit)
               ? heading
               : GRID_PRINTF(table, "%s (%s)", heading, unit);
}

static void head_keys(struct stats_table *table)
{
    const struct stats_keys *keys = table->options->keys;
    for (size_t i = 0; i < keys->count; i++) {
        enum stats_key key = keys->list[i];
        bool is_path = key == KEY_OBJECT || key == KEY_FILE || key == KEY_LINE || key == KEY_INPUT;
        if (key == KEY_LABEL)
            grid_add_label_column(&table->grid, table->selection->profile, keys->labels[i]);
        else
            grid_add_column(&table->grid,
                            (struct column){stats_keys_name(keys, i), .keeps_end = is_path,
                                            .has_names = key == KEY_FUNCTION});
    }
}

const char *stats_table_key_text(struct stats_table *table, u32 row, enum stats_key key)
{
    const struct profile *profile = table->selection->profile;
    const struct frame_key *frame = &stats_frame(&table->stats, row)->key;
    const char *file =
        frame->file == EMPTY_TEXT ? UNKNOWN_NAME : profile_text(profile, frame->file);
    switch (key) {
    case KEY_FUNCTION:
        return profile_text(profile, frame->function);
    case KEY_OBJECT:
        return frame->object == NO_ID ? UNKNOWN_NAME : profile_text(profile, frame->object);
    case KEY_FILE:
        return file;
    case KEY_LINE:
        return frame->file == EMPTY_TEXT ? file
                                         : GRID_PRINTF(table, "%s:%" PRIu32, file, frame->line);
    case KEY_ADDRESS:
        return GRID_PRINTF(table, "0x%" PRIx64, frame->address);
    case KEY_CATEGORY:
        return profile_text(profile, frame->category);
    default:
        return profile->inputs.items[stats_context(&table->stats, row)->input].name;
    }
}

static void fill_keys(struct stats_table *table, u32 row)
{
    const struct stats_keys *keys = table->options->keys;
    const struct context *context = stats_context(&table->stats, row);
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->list[i] == KEY_LABEL)
            grid_label(&table->grid, table->selection->profile, context, keys->labels[i]);
        else
            grid_text(&table->grid, stats_table_key_text(table, row, keys->list[i]));
    }
}

static void head_event_for_people(struct stats_table *table, const struct shown_event *event)
{
    bool is_main = event == table->events.items, is_alone = table->events.count == 1;
    const char *suffix = is_alone ? "" : GRID_PRINTF(table, " %s", event->letter);
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        const char *name = cost_kind_name(kind);
        number_column(
            table, NULL,
            heading_with_unit(table, GRID_PRINTF(table, "%s%s", name, suffix), event->selection),
            need_of(table, kind, is_main ? COLUMN_ESSENTIAL : COLUMN_ASKED_FOR));
        number_column(table, NULL, GRID_PRINTF(table, "%s%%%s", name, suffix),
                      need_of(table, kind, is_alone ? COLUMN_USEFUL : COLUMN_EXTRA));
    }
}

static void head_event(struct stats_table *table, const struct shown_event *event)
{
    static const char *const names[] = {"self",          "self_samples", "total",
                                        "total_samples", "self_percent", "total_percent"};
    if (for_people(table)) {
        head_event_for_people(table, event);
        return;
    }
    const char *prefix = event == table->events.items ? "" : GRID_PRINTF(table, "%s_", event->name);
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        grid_add_number_column(&table->grid, GRID_PRINTF(table, "%s%s", prefix, names[i]));
}

static void fill_event(struct stats_table *table, const struct shown_event *event, u32 row)
{
    const struct selection *selection = event->selection;
    const struct weight *weights = event->costs[row].of;
    u64 whole = selection_value(selection, selection->total);
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        stats_table_add_value(table, selection, selection_value(selection, weights[kind]));
        if (for_people(table))
            grid_percent(&table->grid, selection_value(selection, weights[kind]), whole);
        else
            grid_count_if(&table->grid, selection->total.samples, weights[kind].samples);
    }
    for (enum cost_kind kind = 0; !for_people(table) && kind < COST_KINDS; kind++)
        grid_percent(&table->grid, selection_value(selection, weights[kind]), whole);
}

static void head_cost(struct stats_table *table)
{
    head_event(table, table->events.items);
}

static void fill_cost(struct stats_table *table, u32 row)
{
    fill_event(table, table->events.items, row);
}

static void head_other_events(struct stats_table *table)
{
    for (size_t i = 1; i < table->events.count; i++)
        head_event(table, &table->events.items[i]);
}

static void fill_other_events(struct stats_table *table, u32 row)
{
    for (size_t i = 1; i < table->events.count; i++)
        fill_event(table, &table->events.items[i], row);
}

static void head_ratios(struct stats_table *table)
{
    for (const struct shown_event *event = table->events.items;
         table->divisor && event < table->divisor; event++) {
        const char *prefix =
            event == table->events.items ? "" : GRID_PRINTF(table, "%s_", event->name);
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            number_column(
                table, GRID_PRINTF(table, "%s%s_ratio", prefix, cost_kind_name(kind)),
                GRID_PRINTF(table, "%s %s/%s", cost_kind_name(kind), event->letter,
                            table->divisor->letter),
                need_of(table, kind,
                        event == table->events.items ? COLUMN_ESSENTIAL : COLUMN_ASKED_FOR));
    }
}

static void fill_ratios(struct stats_table *table, u32 row)
{
    const struct shown_event *divisor = table->divisor;
    for (const struct shown_event *event = table->events.items; event < divisor; event++) {
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            grid_ratio(&table->grid,
                       selection_ratio(event->selection, event->costs[row].of[kind],
                                       divisor->selection, divisor->costs[row].of[kind]));
    }
}

static void head_object(struct stats_table *table)
{
    const struct stats_keys *keys = table->options->keys;
    if ((stats_keys_have(keys, KEY_FUNCTION) || stats_keys_have(keys, KEY_ADDRESS)) &&
        !stats_keys_have(keys, KEY_OBJECT))
        text_column(table, "object", "object",
                    table->selection->profile->objects.count ? COLUMN_WELCOME : COLUMN_UNSHOWN);
}

static void fill_object(struct stats_table *table, u32 row)
{
    const char *path =
        profile_text(table->selection->profile, stats_frame(&table->stats, row)->object);
    grid_text(&table->grid, path && for_people(table) ? path_base(path) : path);
}

static void head_instruction(struct stats_table *table)
{
    if (stats_keys_have(table->options->keys, KEY_ADDRESS))
        text_column(table, "instruction", "instruction", COLUMN_ESSENTIAL);
}

static void fill_instruction(struct stats_table *table, u32 row)
{
    grid_text(&table->grid, profile_text(table->selection->profile,
                                         stats_frame(&table->stats, row)->instruction));
}

static void head_branches(struct stats_table *table)
{
    if (table->stats.branches) {
        number_column(table, "calls_in", "calls_in", COLUMN_USEFUL);
        number_column(table, "calls_out", "calls_out", COLUMN_USEFUL);
        number_column(table, "mispredict_percent", "mispredict%", COLUMN_USEFUL);
    }
}

static void fill_branches(struct stats_table *table, u32 row)
{
    const struct branch_traffic *traffic = &table->stats.branches[row];
    grid_count_if(&table->grid, !traffic->unknown_in, traffic->calls_in);
    grid_count_if(&table->grid, !traffic->unknown_out, traffic->calls_out);
    grid_percent(&table->grid, traffic->out.mispredicted, traffic->out.with_prediction);
}

static void head_calls(struct stats_table *table)
{
    if (!table->stats.calls)
        return;
    number_column(table, "calls", "calls", COLUMN_ASKED_FOR);
    if (!selection_event(table->selection)->counts_calls)
        number_column(table, GRID_PRINTF(table, "%s_per_call", table->selection->name), "per call",
                      stats_keys_see_functions(table->options->keys) ? COLUMN_USEFUL
                                                                     : COLUMN_UNSHOWN);
}

static void fill_calls(struct stats_table *table, u32 row)
{
    u64 calls = table->stats.calls[row];
    double total = selection_in_units(
        table->selection,
        (double)selection_value(table->selection, table->stats.costs[row].of[COST_TOTAL]));
    grid_count(&table->grid, calls);
    if (!selection_event(table->selection)->counts_calls)
        add_mean(table, calls ? total / (double)calls : NAN);
}

static void head_durations(struct stats_table *table)
{
    if (!table->durations)
        return;
    number_column(table, "duration_count", "count", COLUMN_ESSENTIAL);
    number_column(table, "duration_mean", "mean", COLUMN_ASKED_FOR);
    number_column(table, "duration_median", "median", COLUMN_ASKED_FOR);
    number_column(table, "duration_p99", "p99", COLUMN_ASKED_FOR);
    number_column(table, "duration_max", "max", COLUMN_ESSENTIAL);
}

static void fill_durations(struct stats_table *table, u32 row)
{
    const struct call_durations *durations = &table->durations[row];
    const u64 values[] = {durations->mean, durations->median, durations->p99, durations->max};
    grid_count(&table->grid, durations->count);
    for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
        if (durations->count)
            stats_table_add_value(table, table->selection, values[i]);
        else
            grid_text(&table->grid, NULL);
    }
}

static void head_shape(struct stats_table *table)
{
    static const char *const names[] = {"chains",         "least_depth", "mean_depth",
                                        "greatest_depth", "recursion",   "recursive_total"};
    for (size_t i = 0; table->stats.shapes && i < ARRAY_SIZE(names); i++)
        grid_add_number_column(&table->grid, names[i]);
}

static void fill_shape(struct stats_table *table, u32 row)
{
    const struct chain_shape *shape = &table->stats.shapes[row];
    struct grid *grid = &table->grid;
    grid_count(grid, shape->chains);
    grid_count_if(grid, shape->chains, shape->least_depth);
    if (shape->mean_depth) {
        text_rounded(&grid->scratch, shape->mean_depth, 2);
        grid_take_scratch(grid);
    } else {
        grid_text(grid, NULL);
    }
    grid_count_if(grid, shape->chains, shape->greatest_depth);
    grid_count_if(grid, shape->recursion, shape->recursion);
    stats_table_add_value(table, table->selection,
                          selection_value(table->selection, shape->recursive));
}

static void head_change(struct stats_table *table, enum cost_kind kind)
{
    const char *name = cost_kind_name(kind);
    bool ranks = kind == table->options->ranked_by;
    if (!table->stats.baseline_costs)
        return;
    const char *prefix = ranks ? "" : GRID_PRINTF(table, "%s ", name);
    number_column(table, GRID_PRINTF(table, "base_%s", name),
                  heading_with_unit(table, GRID_PRINTF(table, "%s was", name), table->selection),
                  ranks ? COLUMN_USEFUL : COLUMN_UNSHOWN);
    number_column(table, GRID_PRINTF(table, "%s_change", name),
                  GRID_PRINTF(table, "%schange", prefix),
                  need_of(table, kind, ranks ? COLUMN_ESSENTIAL : COLUMN_EXTRA));
    if (for_people(table))
        number_column(table, NULL, GRID_PRINTF(table, "%sgrowth", prefix),
                      need_of(table, kind, ranks ? COLUMN_ESSENTIAL : COLUMN_WELCOME));
    number_column(table, GRID_PRINTF(table, "%s_change_percent", name),
                  GRID_PRINTF(table, "%sof whole", prefix),
                  need_of(table, kind, ranks ? COLUMN_ESSENTIAL : COLUMN_ASKED_FOR));
    number_column(table, GRID_PRINTF(table, "%s_within_noise", name), "", COLUMN_UNSHOWN);
}

static const char *sign_of(const struct stats_table *table, struct change change)
{
    return change.amount < 0 ? "-" : change.amount && for_people(table) ? "+" : "";
}

static enum tint tint_of(struct change change)
{
    return change.is_noise ? TINT_FAINT : change.amount > 0 ? TINT_RISE : TINT_FALL;
}

/* Adds the change as a percentage of `whole`. If that is 0, the cell has `otherwise`. */
static void add_change_percent(struct stats_table *table, struct change change, u64 whole,
                               const char *otherwise)
{
    struct grid *grid = &table->grid;
    if ((whole || otherwise) && for_people(table) && change.amount && change.is_noise)
        out_text(&grid->scratch, NOISE_MARK " ");
    out_text(&grid->scratch, whole ? sign_of(table, change) : otherwise ? otherwise : "");
    if (whole || !otherwise)
        grid_percent(grid, magnitude(change.amount), whole);
    else
        grid_take_scratch(grid);
    grid_tint(grid, tint_of(change));
}

static void fill_change(struct stats_table *table, u32 row, enum cost_kind kind)
{
    const struct selection *selection = table->selection;
    struct grid *grid = &table->grid;
    struct change change = stats_change(&table->stats, row, kind);
    stats_table_add_value(table, selection, change.before);
    out_text(&grid->scratch, sign_of(table, change));
    stats_table_add_value(table, selection, magnitude(change.amount));
    grid_tint(grid, tint_of(change));
    if (for_people(table))
        add_change_percent(table, change, change.before, change.amount ? "new" : NULL);
    add_change_percent(table, change,
                       selection_baseline_value(selection, selection->baseline->total), NULL);
    grid_text(grid, change.is_noise ? "true" : "false");
}

static void head_imbalance(struct stats_table *table, enum cost_kind kind)
{
    const char *name = cost_kind_name(kind);
    if (!table->imbalances)
        return;
    number_column(table, GRID_PRINTF(table, "%s_least", name), "least", COLUMN_ESSENTIAL);
    number_column(table, GRID_PRINTF(table, "%s_mean", name), "mean", COLUMN_ESSENTIAL);
    number_column(table, GRID_PRINTF(table, "%s_greatest", name), "greatest", COLUMN_ESSENTIAL);
    text_column(table, GRID_PRINTF(table, "%s_least_in", name), "least in", COLUMN_ASKED_FOR)
        ->keeps_end = true;
    text_column(table, GRID_PRINTF(table, "%s_greatest_in", name), "greatest in", COLUMN_ESSENTIAL)
        ->keeps_end = true;
}

static void fill_imbalance(struct stats_table *table, u32 row, enum cost_kind kind)
{
    const struct selection *selection = table->selection;
    const struct imbalance *imbalance = &table->imbalances[row];
    struct grid *grid = &table->grid;
    double mean = imbalance_mean(&table->stats, table->imbalances, row, kind);
    stats_table_add_value(table, selection, imbalance->parts ? imbalance->least[kind].value : 0);
    add_mean(table, selection_in_units(selection, mean));
    stats_table_add_value(table, selection, imbalance->greatest[kind].value);
    grid_text(grid,
              imbalance->parts ? table->partition.names.items[imbalance->least[kind].part] : NULL);
    grid_text(grid, imbalance->parts ? table->partition.names.items[imbalance->greatest[kind].part]
                                     : NULL);
}

/* A block has either `head` and `fill`, or `head_of` and `fill_of`, which are passed `kind`. */
static const struct block_maker {
    void (*head)(struct stats_table *table);
    void (*fill)(struct stats_table *table, u32 row);
    void (*head_of)(struct stats_table *table, enum cost_kind kind);
    void (*fill_of)(struct stats_table *table, u32 row, enum cost_kind kind);
    enum cost_kind kind;
} makers[] = {
    [BLOCK_KEYS] = {.head = head_keys, fill_keys},
    [BLOCK_COST] = {.head = head_cost, fill_cost},
    [BLOCK_OBJECT] = {.head = head_object, fill_object},
    [BLOCK_BRANCHES] = {.head = head_branches, fill_branches},
    [BLOCK_CALLS] = {.head = head_calls, fill_calls},
    [BLOCK_INSTRUCTION] = {.head = head_instruction, fill_instruction},
    [BLOCK_SHAPE] = {.head = head_shape, fill_shape},
    [BLOCK_OTHER_EVENTS] = {.head = head_other_events, fill_other_events},
    [BLOCK_RATIOS] = {.head = head_ratios, fill_ratios},
    [BLOCK_SELF_CHANGE] = {.head_of = head_change, fill_change, COST_SELF},
    [BLOCK_TOTAL_CHANGE] = {.head_of = head_change, fill_change, COST_TOTAL},
    [BLOCK_SELF_IMBALANCE] = {.head_of = head_imbalance, fill_imbalance, COST_SELF},
    [BLOCK_TOTAL_IMBALANCE] = {.head_of = head_imbalance, fill_imbalance, COST_TOTAL},
    [BLOCK_DURATIONS] = {.head = head_durations, fill_durations},
};

void stats_table_fill(struct stats_table *table, const enum block *blocks, const u32 *rows,
                      size_t count)
{
    VEC(struct block_maker) present = {0};
    grid_reset(&table->grid);
    for (; *blocks != BLOCK_END; blocks++) {
        const struct block_maker *maker = &makers[*blocks];
        size_t columns = table->grid.columns.count;
        if (maker->head)
            maker->head(table);
        else
            maker->head_of(table, maker->kind);
        if (table->grid.columns.count > columns)
            vec_push(&present, *maker);
    }
    for (size_t i = 0; i < count; i++) {
        vec_foreach (maker, &present) {
            if (maker->fill)
                maker->fill(table, rows[i]);
            else
                maker->fill_of(table, rows[i], maker->kind);
        }
    }
    vec_deinit(&present);
}

void stats_table_add_nearby(struct stats_table *table, u32 row)
{
    if (stats_keys_have(table->options->keys, KEY_FUNCTION))
        vec_push(&table->grid.nearby_names, stats_table_key_text(table, row, KEY_FUNCTION));
}

void stats_table_write_rows(struct stats_table *table, const char *heading,
                            const enum block *blocks, const row_list *rows)
{
    size_t shown = rows_to_show(rows->count, table->layout->top);
    stats_table_fill(table, blocks, rows->items, shown);
    grid_write_section(&table->grid, table->out, heading, rows->count - shown,
                       table->layout->width);
}
