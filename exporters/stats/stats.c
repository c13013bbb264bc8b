#include "base/text.h"
#include "exporters/stats/stats_table.h"
#include "profile/analysis/compare/comparison.h"

#define LETTERS 26

/* Scripts count on this order, so a new block goes at the end. */
static const enum block for_programs[] = {
    BLOCK_KEYS,         BLOCK_COST,        BLOCK_OBJECT,       BLOCK_BRANCHES, BLOCK_CALLS,
    BLOCK_INSTRUCTION,  BLOCK_SHAPE,       BLOCK_OTHER_EVENTS, BLOCK_RATIOS,   BLOCK_SELF_CHANGE,
    BLOCK_TOTAL_CHANGE, BLOCK_SELF_SPREAD, BLOCK_TOTAL_SPREAD, BLOCK_END};

static const enum block for_people[] = {
    BLOCK_KEYS,  BLOCK_INSTRUCTION, BLOCK_COST,  BLOCK_OTHER_EVENTS, BLOCK_RATIOS,
    BLOCK_CALLS, BLOCK_BRANCHES,    BLOCK_SHAPE, BLOCK_OBJECT,       BLOCK_END};

static const enum block changes_for_people[] = {
    BLOCK_KEYS, BLOCK_INSTRUCTION, BLOCK_SELF_CHANGE, BLOCK_TOTAL_CHANGE, BLOCK_OBJECT, BLOCK_END};

static const char *const part_nouns[] = {[PARTS_THREADS] = "threads",
                                         [PARTS_PROCESSES] = "processes",
                                         [PARTS_CPUS] = "CPUs",
                                         [PARTS_INPUTS] = "inputs"};

static void add_event(struct sheet *sheet, const struct selection *selection)
{
    size_t place = sheet->events.count, namesakes = 0;
    vec_foreach (event, &sheet->events)
        namesakes += text_equal(event->selection->name, selection->name);
    char letter = (char)('A' + place % LETTERS);
    vec_push(&sheet->events,
             {selection, place ? stats_add_selection(&sheet->stats, selection) : sheet->stats.costs,
              namesakes ? arena_printf(&sheet->arena, "%s#%zu", selection->name, namesakes + 1)
                        : selection->name,
              arena_printf(&sheet->arena, "%c%.0zu", letter, place / LETTERS)});
}

/* As an earlier selection, or as the divisor. */
static bool is_shown_anyway(const struct selection *selections, size_t place)
{
    bool is = selections->divisor && selection_equal(selections->divisor, &selections[place]);
    for (size_t i = 0; i < place; i++)
        is |= selection_equal(&selections[i], &selections[place]);
    return is;
}

static void write_rows(struct sheet *sheet, const char *heading, const enum block *blocks,
                       const row_list *rows)
{
    size_t shown = rows_to_show(rows->count, sheet->layout->top);
    sheet_fill(sheet, blocks, rows->items, shown);
    grid_write_section(&sheet->grid, sheet->out, heading, rows->count - shown,
                       sheet->layout->width);
}

static double whole_ratio(const struct sheet *sheet, const struct shown_event *event)
{
    const struct selection *divisor = sheet->divisor->selection;
    return selection_ratio(event->selection, event->selection->total, divisor, divisor->total);
}

static void write_summaries(struct sheet *sheet)
{
    const struct selection *selection = sheet->selection;
    struct out *out = sheet->out;
    vec_foreach (event, &sheet->events) {
        if (sheet->events.count > 1)
            out_printf(out, "%s  ", event->letter);
        selection_write_summary(event->selection, out);
        if (sheet->divisor && event != sheet->divisor) {
            out_printf(out, "; %s/%s is ", event->letter, sheet->divisor->letter);
            text_significant(out, whole_ratio(sheet, event), READABLE_DIGITS);
        }
        out_char(out, '\n');
    }
    if (selection->baseline) {
        out_text(out, "against ");
        selection_write_summary(selection->baseline, out);
        if (selection_evens_runs(selection))
            out_printf(out, ", scaled by %zu/%zu for the number of runs", selection->run_count,
                       selection->baseline->run_count);
        if (selection->frequency)
            out_printf(out, ", scaled by %" PRIu64 "/%" PRIu64 " for the frequency",
                       selection->frequency, selection->baseline->frequency);
        out_text(out, selection->normalizes ? ", scaled to the same total\n" : "\n");
    }
}

/* The regression gate tests the whole too, so the table shows it. */
static void write_whole_change(struct sheet *sheet)
{
    struct change whole = stats_whole_change(&sheet->stats);
    if (!whole.amount || !whole.before)
        return;
    out_printf(sheet->out, "The whole %s by ", whole.amount > 0 ? "grew" : "shrank");
    write_percent(sheet->out, magnitude(whole.amount), whole.before);
    out_text(sheet->out, whole.is_noise ? "%, which is within noise.\n" : "%.\n");
}

static void write_changes(struct sheet *sheet, const row_list *rows)
{
    bool by_self = sheet->options->ranked_by == COST_SELF, has_noise = false;
    row_list rises = {0}, falls = {0};
    vec_foreach (row, rows) {
        struct change first = stats_change(&sheet->stats, *row, by_self ? COST_SELF : COST_TOTAL),
                      second = stats_change(&sheet->stats, *row, by_self ? COST_TOTAL : COST_SELF);
        i64 amount = first.amount ? first.amount : second.amount;
        if (amount)
            vec_push(amount > 0 ? &rises : &falls, *row);
        has_noise |= (first.amount && first.is_noise) || (second.amount && second.is_noise);
    }
    write_rows(sheet, by_self ? "Largest rises, by self cost" : "Largest rises, by total cost",
               changes_for_people, &rises);
    write_rows(sheet, by_self ? "Largest falls, by self cost" : "Largest falls, by total cost",
               changes_for_people, &falls);
    if (!rises.count && !falls.count)
        out_text(sheet->out, "\nNo cost changed.\n");
    else
        out_printf(sheet->out, "\nShares are of the baseline's whole.%s\n",
                   !has_noise ? ""
                   : sheet->stats.run_variances
                       ? " " NOISE_MARK " is within the noise of sampling and of the runs."
                       : " " NOISE_MARK " is within sampling noise.");
    vec_deinit(&rises);
    vec_deinit(&falls);
}

static void write_spreads(struct sheet *sheet, const row_list *rows)
{
    const char *noun = part_nouns[sheet->partition.kind];
    write_rows(sheet, arena_printf(&sheet->arena, "Self cost across %s", noun),
               (const enum block[]){BLOCK_KEYS, BLOCK_SELF_SPREAD, BLOCK_END}, rows);
    write_rows(sheet, arena_printf(&sheet->arena, "Total cost across %s", noun),
               (const enum block[]){BLOCK_KEYS, BLOCK_TOTAL_SPREAD, BLOCK_END}, rows);
}

static void write_families(struct sheet *sheet, const row_list *rows)
{
    struct relatives relatives;
    relatives_init(&relatives, &sheet->stats, rows->items,
                   rows_to_show(rows->count, sheet->layout->top));
    for (size_t i = 0; i < relatives.families.count; i++)
        sheet_write_family(sheet, rows->items[i], &relatives, &relatives.families.items[i]);
    relatives_deinit(&relatives);
}

static void write_tables(struct sheet *sheet, const row_list *rows)
{
    const struct stats_keys *keys = sheet->options->keys;
    write_summaries(sheet);
    if (sheet->selection->baseline)
        write_whole_change(sheet);
    if (!sheet->selection->baseline || sheet->events.count > 1)
        write_rows(sheet, NULL, for_people, rows);
    if (sheet->selection->baseline)
        write_changes(sheet, rows);
    if (sheet->spreads)
        write_spreads(sheet, rows);
    if (pattern_is_given(&keys->functions) && stats_keys_see_functions(keys))
        write_families(sheet, rows);
}

static void write_totals_json(struct json *json, const struct selection *selection)
{
    selection_write_value(selection, json_member(json, "total"),
                          selection_value(selection, selection->total));
    json_number(json, "total_samples", selection->total.samples);
}

static void write_events_json(struct sheet *sheet, struct json *json)
{
    json_begin_array(json, "events");
    vec_foreach (event, &sheet->events) {
        json_begin_object(json, NULL);
        json_text(json, "event", event->name);
        json_text(json, "unit", selection_unit(event->selection));
        write_totals_json(json, event->selection);
        if (sheet->divisor && event != sheet->divisor)
            text_significant(json_member(json, "ratio"), whole_ratio(sheet, event), EXACT_DIGITS);
        json_end_object(json);
    }
    json_end_array(json);
    if (sheet->divisor)
        json_text(json, "per", sheet->divisor->name);
}

static void write_baseline_json(struct json *json, const struct selection *selection)
{
    json_begin_object(json, "base");
    json_text(json, "event", selection->baseline->name);
    write_totals_json(json, selection->baseline);
    text_significant(json_member(json, "scale"), selection_scale(selection), EXACT_DIGITS);
    json_end_object(json);
}

static void write_json(struct sheet *sheet, const u32 *rows, size_t count)
{
    const struct selection *selection = sheet->selection;
    struct json json = {.out = sheet->out};
    json_begin_object(&json, NULL);
    json_text(&json, "event", selection->name);
    json_text(&json, "weight", selection->by_samples ? "samples" : "period");
    json_text(&json, "unit", selection_unit(selection));
    write_totals_json(&json, selection);

    struct relatives relatives = {0};
    bool has_families = stats_keys_see_functions(sheet->options->keys);
    if (has_families)
        relatives_init(&relatives, &sheet->stats, rows, count);
    json_begin_array(&json, "rows");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(&json, NULL);
        grid_write_members(&sheet->grid, &json, i);
        if (has_families)
            sheet_write_family_json(sheet, &json, &relatives.families.items[i]);
        json_end_object(&json);
    }
    json_end_array(&json);
    if (has_families)
        sheet_write_chains_json(sheet, &json, &relatives);
    relatives_deinit(&relatives);

    write_events_json(sheet, &json);
    if (selection->baseline)
        write_baseline_json(&json, selection);
    json_end_object(&json);
}

static struct error *write_sheet(struct sheet *sheet, const row_list *rows)
{
    const struct profile *profile = sheet->selection->profile;
    if (!rows->count && pattern_is_given(&sheet->options->keys->functions))
        return error_create(ERROR_INPUT, profile_inputs_name(profile),
                            "--function matches none of its functions; without that option they "
                            "are all listed");
    if (sheet->options->across) {
        struct error *error = partition_init(&sheet->partition, profile, sheet->options->across);
        if (error)
            return error;
        sheet->spreads = find_spreads(&sheet->stats, &sheet->partition);
    }

    if (sheet->layout->format == FORMAT_TABLE) {
        write_tables(sheet, rows);
        return NULL;
    }
    size_t shown = rows_to_show(rows->count, sheet->layout->top);
    sheet_fill(sheet, for_programs, rows->items, shown);
    if (sheet->layout->format == FORMAT_CSV)
        grid_write_csv(&sheet->grid, sheet->out);
    else
        write_json(sheet, rows->items, shown);
    return NULL;
}

struct error *export_stats(struct out *out, const struct selection *selections, size_t count,
                           const struct stats_options *options, const struct grid_layout *layout)
{
    struct sheet sheet = {
        .out = out,
        .selection = selections,
        .options = options,
        .layout = layout,
        .grid = {.format = layout->format, .colored = layout->colored},
    };
    stats_init(&sheet.stats, selections, options->keys);
    for (size_t i = 0; i < count; i++) {
        if (!i || !is_shown_anyway(selections, i))
            add_event(&sheet, &selections[i]);
    }
    if (selections->divisor) {
        add_event(&sheet, selections->divisor);
        sheet.divisor = vec_last(&sheet.events);
    }
    row_list rows = stats_rank(&sheet.stats, options->ranked_by);
    struct error *error = write_sheet(&sheet, &rows);

    vec_deinit(&rows);
    stats_deinit(&sheet.stats);
    vec_deinit(&sheet.events);
    partition_deinit(&sheet.partition);
    free(sheet.spreads);
    grid_deinit(&sheet.grid);
    arena_deinit(&sheet.arena);
    return error;
}
