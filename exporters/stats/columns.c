/* Each block of columns has a function for its headings, and next to it one for a row's cells. */
#include "base/io/file.h"
#include "base/text.h"
#include "exporters/stats/stats_table.h"
#include "profile/analysis/compare/comparison.h"

#include <math.h>

static const char *const kind_names[COST_KINDS] = {[COST_SELF] = "self", [COST_TOTAL] = "total"};

#define SPELL(sheet, ...) arena_printf(&(sheet)->grid.arena, __VA_ARGS__)

static bool for_people(const struct sheet *sheet)
{
    return sheet->grid.format == FORMAT_TABLE;
}

static void number_column(struct sheet *sheet, const char *name, const char *heading,
                          enum column_need need)
{
    grid_add_column(&sheet->grid,
                    (struct column){for_people(sheet) ? heading : name, true, .need = need});
}

static struct column *text_column(struct sheet *sheet, const char *name, const char *heading,
                                  enum column_need need)
{
    grid_add_column(&sheet->grid,
                    (struct column){for_people(sheet) ? heading : name, .need = need});
    return vec_last(&sheet->grid.columns);
}

void sheet_value(struct sheet *sheet, const struct selection *selection, u64 value)
{
    (for_people(sheet) ? selection_write_readable
                       : selection_write_value)(selection, &sheet->grid.scratch, value);
    grid_take_scratch(&sheet->grid);
}

static void head_keys(struct sheet *sheet)
{
    const struct stats_keys *keys = sheet->options->keys;
    for (const enum stats_key *key = keys->list; key < keys->list + keys->count; key++) {
        bool is_id = *key == KEY_PID || *key == KEY_TID || *key == KEY_CPU;
        bool is_path =
            *key == KEY_OBJECT || *key == KEY_FILE || *key == KEY_LINE || *key == KEY_INPUT;
        grid_add_column(&sheet->grid,
                        (struct column){stats_key_name(*key), is_id, .keeps_end = is_path});
    }
}

const char *sheet_key_text(struct sheet *sheet, u32 row, enum stats_key key)
{
    const struct profile *profile = sheet->selection->profile;
    const struct frame_key *frame = &stats_frame(&sheet->stats, row)->key;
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
        return frame->file == EMPTY_TEXT ? file : SPELL(sheet, "%s:%" PRIu32, file, frame->line);
    case KEY_ADDRESS:
        return SPELL(sheet, "0x%" PRIx64, frame->address);
    case KEY_CATEGORY:
        return profile_text(profile, frame->category);
    case KEY_COMM:
        return profile_text(profile, stats_context(&sheet->stats, row)->comm);
    default:
        return profile->inputs.items[stats_context(&sheet->stats, row)->input].name;
    }
}

static void fill_keys(struct sheet *sheet, u32 row)
{
    const struct stats_keys *keys = sheet->options->keys;
    const struct context *context = stats_context(&sheet->stats, row);
    for (const enum stats_key *key = keys->list; key < keys->list + keys->count; key++) {
        if (*key == KEY_PID || *key == KEY_TID)
            grid_id(&sheet->grid, *key == KEY_PID ? context->pid : context->tid);
        else if (*key == KEY_CPU)
            grid_id(&sheet->grid, context->cpu);
        else
            grid_text(&sheet->grid, sheet_key_text(sheet, row, *key));
    }
}

static void head_event(struct sheet *sheet, const struct shown_event *event)
{
    bool is_subject = event == sheet->events.items, is_alone = sheet->events.count == 1;
    const char *prefix = is_subject ? "" : SPELL(sheet, "%s_", event->name),
               *suffix = is_alone ? "" : SPELL(sheet, " %s", event->letter);
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        const char *name = kind_names[kind];
        number_column(sheet, SPELL(sheet, "%s%s", prefix, name), SPELL(sheet, "%s%s", name, suffix),
                      is_subject ? COLUMN_ESSENTIAL : COLUMN_ASKED_FOR);
        number_column(sheet, SPELL(sheet, "%s%s_samples", prefix, name), "samples",
                      is_alone && selection_shows_samples(event->selection) ? COLUMN_EXTRA
                                                                            : COLUMN_UNSHOWN);
    }
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        number_column(sheet, SPELL(sheet, "%s%s_percent", prefix, kind_names[kind]),
                      SPELL(sheet, "%s%%%s", kind_names[kind], suffix),
                      is_alone ? COLUMN_USEFUL : COLUMN_EXTRA);
}

static void fill_event(struct sheet *sheet, const struct shown_event *event, u32 row)
{
    const struct selection *selection = event->selection;
    const struct weight *weights = event->costs[row].of;
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        sheet_value(sheet, selection, selection_value(selection, weights[kind]));
        grid_count_if(&sheet->grid, selection->total.samples, weights[kind].samples);
    }
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        grid_percent(&sheet->grid, selection_value(selection, weights[kind]),
                     selection_value(selection, selection->total));
}

static void head_cost(struct sheet *sheet)
{
    head_event(sheet, sheet->events.items);
}

static void fill_cost(struct sheet *sheet, u32 row)
{
    fill_event(sheet, sheet->events.items, row);
}

static void head_other_events(struct sheet *sheet)
{
    for (size_t i = 1; i < sheet->events.count; i++)
        head_event(sheet, &sheet->events.items[i]);
}

static void fill_other_events(struct sheet *sheet, u32 row)
{
    for (size_t i = 1; i < sheet->events.count; i++)
        fill_event(sheet, &sheet->events.items[i], row);
}

static void head_ratios(struct sheet *sheet)
{
    for (const struct shown_event *event = sheet->events.items;
         sheet->divisor && event < sheet->divisor; event++) {
        const char *prefix = event == sheet->events.items ? "" : SPELL(sheet, "%s_", event->name);
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            number_column(
                sheet, SPELL(sheet, "%s%s_ratio", prefix, kind_names[kind]),
                SPELL(sheet, "%s %s/%s", kind_names[kind], event->letter, sheet->divisor->letter),
                event == sheet->events.items ? COLUMN_ESSENTIAL : COLUMN_ASKED_FOR);
    }
}

static void fill_ratios(struct sheet *sheet, u32 row)
{
    const struct shown_event *divisor = sheet->divisor;
    for (const struct shown_event *event = sheet->events.items; event < divisor; event++) {
        for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
            grid_ratio(&sheet->grid,
                       selection_ratio(event->selection, event->costs[row].of[kind],
                                       divisor->selection, divisor->costs[row].of[kind]));
    }
}

static void head_object(struct sheet *sheet)
{
    const struct stats_keys *keys = sheet->options->keys;
    if ((stats_keys_have(keys, KEY_FUNCTION) || stats_keys_have(keys, KEY_ADDRESS)) &&
        !stats_keys_have(keys, KEY_OBJECT))
        text_column(sheet, "object", "object", COLUMN_WELCOME);
}

static void fill_object(struct sheet *sheet, u32 row)
{
    const char *path =
        profile_text(sheet->selection->profile, stats_frame(&sheet->stats, row)->object);
    grid_text(&sheet->grid, path && for_people(sheet) ? path_base(path) : path);
}

static void head_instruction(struct sheet *sheet)
{
    if (stats_keys_have(sheet->options->keys, KEY_ADDRESS))
        text_column(sheet, "instruction", "instruction", COLUMN_ESSENTIAL);
}

static void fill_instruction(struct sheet *sheet, u32 row)
{
    grid_text(&sheet->grid, profile_text(sheet->selection->profile,
                                         stats_frame(&sheet->stats, row)->instruction));
}

static void head_branches(struct sheet *sheet)
{
    if (sheet->stats.branches) {
        number_column(sheet, "calls_in", "calls_in", COLUMN_USEFUL);
        number_column(sheet, "calls_out", "calls_out", COLUMN_USEFUL);
        number_column(sheet, "mispredict_percent", "mispredict%", COLUMN_USEFUL);
    }
}

static void fill_branches(struct sheet *sheet, u32 row)
{
    const struct branch_traffic *traffic = &sheet->stats.branches[row];
    grid_count_if(&sheet->grid, !traffic->unknown_in, traffic->calls_in);
    grid_count_if(&sheet->grid, !traffic->unknown_out, traffic->calls_out);
    grid_percent(&sheet->grid, traffic->out.mispredicted, traffic->out.judged);
}

static void head_calls(struct sheet *sheet)
{
    if (!sheet->stats.calls)
        return;
    number_column(sheet, "calls", "calls", COLUMN_ASKED_FOR);
    if (!selection_event(sheet->selection)->counts_calls)
        number_column(sheet, SPELL(sheet, "%s_per_call", sheet->selection->name), "per call",
                      stats_keys_see_functions(sheet->options->keys) ? COLUMN_USEFUL
                                                                     : COLUMN_UNSHOWN);
}

static void fill_calls(struct sheet *sheet, u32 row)
{
    u64 calls = sheet->stats.calls[row];
    double total = selection_in_units(
        sheet->selection,
        (double)selection_value(sheet->selection, sheet->stats.costs[row].of[COST_TOTAL]));
    grid_count(&sheet->grid, calls);
    if (!selection_event(sheet->selection)->counts_calls)
        grid_ratio(&sheet->grid, calls ? total / (double)calls : NAN);
}

static void head_shape(struct sheet *sheet)
{
    if (!sheet->stats.shapes)
        return;
    bool has_room = sheet->events.count == 1 && stats_keys_see_functions(sheet->options->keys);
    enum column_need need = has_room ? COLUMN_EXTRA : COLUMN_UNSHOWN;
    number_column(sheet, "chains", "chains", need);
    number_column(sheet, "least_depth", "", COLUMN_UNSHOWN);
    number_column(sheet, "mean_depth", "depth", need);
    number_column(sheet, "greatest_depth", "", COLUMN_UNSHOWN);
    number_column(sheet, "recursion", "recursion", need);
    number_column(sheet, "recursive_total", "", COLUMN_UNSHOWN);
}

static void fill_shape(struct sheet *sheet, u32 row)
{
    const struct chain_shape *shape = &sheet->stats.shapes[row];
    struct grid *grid = &sheet->grid;
    grid_count(grid, shape->chains);
    grid_count_if(grid, shape->chains, shape->least_depth);
    if (shape->mean_depth) {
        text_rounded(&grid->scratch, shape->mean_depth, for_people(sheet) ? 1 : 2);
        grid_take_scratch(grid);
    } else {
        grid_text(grid, NULL);
    }
    grid_count_if(grid, shape->chains, shape->greatest_depth);
    grid_count_if(grid, shape->recursion > for_people(sheet), shape->recursion);
    sheet_value(sheet, sheet->selection, selection_value(sheet->selection, shape->recursive));
}

static void head_change(struct sheet *sheet, enum cost_kind kind)
{
    const char *name = kind_names[kind];
    bool ranks = kind == sheet->options->ranked_by;
    if (!sheet->stats.baseline_costs)
        return;
    number_column(sheet, SPELL(sheet, "base_%s", name), SPELL(sheet, "%s was", name),
                  ranks ? COLUMN_USEFUL : COLUMN_EXTRA);
    number_column(sheet, SPELL(sheet, "%s_change", name), SPELL(sheet, "%s change", name),
                  ranks ? COLUMN_ESSENTIAL : COLUMN_USEFUL);
    number_column(sheet, SPELL(sheet, "%s_change_percent", name), SPELL(sheet, "%s%%", name),
                  ranks ? COLUMN_ESSENTIAL : COLUMN_ASKED_FOR);
    number_column(sheet, SPELL(sheet, "%s_within_noise", name), "", COLUMN_UNSHOWN);
}

static void fill_change(struct sheet *sheet, u32 row, enum cost_kind kind)
{
    const struct selection *selection = sheet->selection;
    struct grid *grid = &sheet->grid;
    struct change change = stats_change(&sheet->stats, row, kind);
    u64 size = magnitude(change.amount),
        whole = selection_baseline_value(selection, selection->baseline->total);
    const char *sign = change.amount < 0 ? "-" : size && for_people(sheet) ? "+" : "";
    enum tint tint = change.is_noise ? TINT_FAINT : change.amount > 0 ? TINT_RISE : TINT_FALL;

    sheet_value(sheet, selection, change.before);
    out_text(&grid->scratch, sign);
    sheet_value(sheet, selection, size);
    grid_tint(grid, tint);
    if (whole)
        out_printf(&grid->scratch, "%s%s",
                   for_people(sheet) && size && change.is_noise ? NOISE_MARK " " : "", sign);
    grid_percent(grid, size, whole);
    grid_tint(grid, tint);
    grid_text(grid, change.is_noise ? "true" : "false");
}

static void head_spread(struct sheet *sheet, enum cost_kind kind)
{
    const char *name = kind_names[kind];
    if (!sheet->spreads)
        return;
    number_column(sheet, SPELL(sheet, "%s_least", name), "least", COLUMN_ESSENTIAL);
    number_column(sheet, SPELL(sheet, "%s_mean", name), "mean", COLUMN_ESSENTIAL);
    number_column(sheet, SPELL(sheet, "%s_greatest", name), "greatest", COLUMN_ESSENTIAL);
    text_column(sheet, SPELL(sheet, "%s_least_in", name), "least in", COLUMN_ASKED_FOR)->keeps_end =
        true;
    text_column(sheet, SPELL(sheet, "%s_greatest_in", name), "greatest in", COLUMN_ESSENTIAL)
        ->keeps_end = true;
}

static void fill_spread(struct sheet *sheet, u32 row, enum cost_kind kind)
{
    const struct selection *selection = sheet->selection;
    const struct spread *spread = &sheet->spreads[row];
    struct grid *grid = &sheet->grid;
    double mean = spread_mean(&sheet->stats, sheet->spreads, row, kind);
    sheet_value(sheet, selection, spread->parts ? spread->least[kind].value : 0);
    if (for_people(sheet) && text_equal(selection_unit(selection), UNIT_NANOSECONDS))
        sheet_value(sheet, selection, (u64)round(mean));
    else
        grid_ratio(grid, selection_in_units(selection, mean));
    sheet_value(sheet, selection, spread->greatest[kind].value);
    grid_text(grid, spread->parts ? sheet->partition.names.items[spread->least[kind].part] : NULL);
    grid_text(grid,
              spread->parts ? sheet->partition.names.items[spread->greatest[kind].part] : NULL);
}

/* A block has the first pair of functions, or else the second, which is given its `kind`. */
static const struct block_maker {
    void (*head)(struct sheet *sheet);
    void (*fill)(struct sheet *sheet, u32 row);
    void (*head_of)(struct sheet *sheet, enum cost_kind kind);
    void (*fill_of)(struct sheet *sheet, u32 row, enum cost_kind kind);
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
    [BLOCK_SELF_SPREAD] = {.head_of = head_spread, fill_spread, COST_SELF},
    [BLOCK_TOTAL_SPREAD] = {.head_of = head_spread, fill_spread, COST_TOTAL},
};

void sheet_fill(struct sheet *sheet, const enum block *blocks, const u32 *rows, size_t count)
{
    VEC(struct block_maker) present = {0};
    grid_reset(&sheet->grid);
    for (; *blocks != BLOCK_END; blocks++) {
        const struct block_maker *maker = &makers[*blocks];
        size_t columns = sheet->grid.columns.count;
        if (maker->head)
            maker->head(sheet);
        else
            maker->head_of(sheet, maker->kind);
        if (sheet->grid.columns.count > columns)
            vec_push(&present, *maker);
    }
    for (size_t i = 0; i < count; i++) {
        vec_foreach (maker, &present) {
            if (maker->fill)
                maker->fill(sheet, rows[i]);
            else
                maker->fill_of(sheet, rows[i], maker->kind);
        }
    }
    vec_deinit(&present);
}
