#include "base/text.h"
#include "exporters/stats/stats_table.h"
#include "profile/analysis/compare/comparison.h"

#define LETTERS 26

/* Scripts count on this order, so a new block goes at the end. */
static const enum block for_programs[] = {BLOCK_KEYS,
                                          BLOCK_COST,
                                          BLOCK_OBJECT,
                                          BLOCK_BRANCHES,
                                          BLOCK_CALLS,
                                          BLOCK_INSTRUCTION,
                                          BLOCK_SHAPE,
                                          BLOCK_OTHER_EVENTS,
                                          BLOCK_RATIOS,
                                          BLOCK_SELF_CHANGE,
                                          BLOCK_TOTAL_CHANGE,
                                          BLOCK_SELF_IMBALANCE,
                                          BLOCK_TOTAL_IMBALANCE,
                                          BLOCK_END};

static const enum block for_people[] = {
    BLOCK_KEYS,  BLOCK_INSTRUCTION, BLOCK_COST,  BLOCK_OTHER_EVENTS, BLOCK_RATIOS,
    BLOCK_CALLS, BLOCK_BRANCHES,    BLOCK_SHAPE, BLOCK_OBJECT,       BLOCK_END};

static const enum block changes_for_people[] = {
    BLOCK_KEYS, BLOCK_INSTRUCTION, BLOCK_SELF_CHANGE, BLOCK_TOTAL_CHANGE, BLOCK_OBJECT, BLOCK_END};

static const char *const part_nouns[] = {[PARTS_THREADS] = "threads",
                                         [PARTS_PROCESSES] = "processes",
                                         [PARTS_CPUS] = "CPUs",
                                         [PARTS_INPUTS] = "inputs"};

static void add_event(struct stats_table *stats_table, const struct selection *selection)
{
    size_t place = stats_table->events.count, namesakes = 0;
    vec_foreach (event, &stats_table->events)
        namesakes += text_equal(event->selection->name, selection->name);
    char letter = (char)('A' + place % LETTERS);
    vec_push(
        &stats_table->events,
        {selection,
         place ? stats_add_selection(&stats_table->stats, selection) : stats_table->stats.costs,
         namesakes ? arena_printf(&stats_table->arena, "%s#%zu", selection->name, namesakes + 1)
                   : selection->name,
         arena_printf(&stats_table->arena, "%c%.0zu", letter, place / LETTERS)});
}

/* As an earlier selection, or as the divisor. */
static bool is_shown_anyway(const struct selection *selections, size_t place)
{
    bool is = selections->divisor && selection_equal(selections->divisor, &selections[place]);
    for (size_t i = 0; i < place; i++)
        is |= selection_equal(&selections[i], &selections[place]);
    return is;
}

static void write_rows(struct stats_table *stats_table, const char *heading,
                       const enum block *blocks, const row_list *rows)
{
    size_t shown = rows_to_show(rows->count, stats_table->layout->top);
    stats_table_fill(stats_table, blocks, rows->items, shown);
    grid_write_section(&stats_table->grid, stats_table->out, heading, rows->count - shown,
                       stats_table->layout->width);
}

static double whole_ratio(const struct stats_table *stats_table, const struct shown_event *event)
{
    const struct selection *divisor = stats_table->divisor->selection;
    return selection_ratio(event->selection, event->selection->total, divisor, divisor->total);
}

static void write_summaries(struct stats_table *stats_table)
{
    const struct selection *selection = stats_table->selection;
    struct out *out = stats_table->out;
    vec_foreach (event, &stats_table->events) {
        if (stats_table->events.count > 1)
            out_printf(out, "%s  ", event->letter);
        selection_write_summary(event->selection, out);
        if (stats_table->divisor && event != stats_table->divisor) {
            out_printf(out, "; %s/%s is ", event->letter, stats_table->divisor->letter);
            text_significant(out, whole_ratio(stats_table, event), READABLE_DIGITS);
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
static void write_whole_change(struct stats_table *stats_table)
{
    struct change whole = stats_whole_change(&stats_table->stats);
    if (!whole.amount || !whole.before)
        return;
    out_printf(stats_table->out, "The whole %s by ", whole.amount > 0 ? "grew" : "shrank");
    write_percent(stats_table->out, magnitude(whole.amount), whole.before);
    out_text(stats_table->out, whole.is_noise ? "%, which is within noise.\n" : "%.\n");
}

static void write_changes(struct stats_table *stats_table, const row_list *rows)
{
    bool by_self = stats_table->options->ranked_by == COST_SELF, has_noise = false;
    row_list rises = {0}, falls = {0};
    vec_foreach (row, rows) {
        struct change first =
                          stats_change(&stats_table->stats, *row, by_self ? COST_SELF : COST_TOTAL),
                      second =
                          stats_change(&stats_table->stats, *row, by_self ? COST_TOTAL : COST_SELF);
        i64 amount = first.amount ? first.amount : second.amount;
        if (amount)
            vec_push(amount > 0 ? &rises : &falls, *row);
        has_noise |= (first.amount && first.is_noise) || (second.amount && second.is_noise);
    }
    write_rows(stats_table,
               by_self ? "Largest rises, by self cost" : "Largest rises, by total cost",
               changes_for_people, &rises);
    write_rows(stats_table,
               by_self ? "Largest falls, by self cost" : "Largest falls, by total cost",
               changes_for_people, &falls);
    if (!rises.count && !falls.count)
        out_text(stats_table->out, "\nNo cost changed.\n");
    else
        out_printf(stats_table->out, "\nShares are of the baseline's whole.%s\n",
                   !has_noise ? ""
                   : stats_table->stats.run_variances
                       ? " " NOISE_MARK " is within the noise of sampling and of the runs."
                       : " " NOISE_MARK " is within sampling noise.");
    vec_deinit(&rises);
    vec_deinit(&falls);
}

static void write_imbalances(struct stats_table *stats_table, const row_list *rows)
{
    const char *noun = part_nouns[stats_table->partition.kind];
    write_rows(stats_table, arena_printf(&stats_table->arena, "Self cost across %s", noun),
               (const enum block[]){BLOCK_KEYS, BLOCK_SELF_IMBALANCE, BLOCK_END}, rows);
    write_rows(stats_table, arena_printf(&stats_table->arena, "Total cost across %s", noun),
               (const enum block[]){BLOCK_KEYS, BLOCK_TOTAL_IMBALANCE, BLOCK_END}, rows);
}

static void write_row_calls(struct stats_table *stats_table, const row_list *rows)
{
    struct callers_callees callers_callees;
    callers_callees_init(&callers_callees, &stats_table->stats, rows->items,
                         rows_to_show(rows->count, stats_table->layout->top));
    for (size_t i = 0; i < callers_callees.row_calls.count; i++)
        stats_table_write_row_calls(stats_table, rows->items[i], &callers_callees,
                                    &callers_callees.row_calls.items[i]);
    callers_callees_deinit(&callers_callees);
}

static void write_tables(struct stats_table *stats_table, const row_list *rows)
{
    const struct stats_keys *keys = stats_table->options->keys;
    write_summaries(stats_table);
    if (stats_table->selection->baseline)
        write_whole_change(stats_table);
    if (!stats_table->selection->baseline || stats_table->events.count > 1)
        write_rows(stats_table, NULL, for_people, rows);
    if (stats_table->selection->baseline)
        write_changes(stats_table, rows);
    if (stats_table->imbalances)
        write_imbalances(stats_table, rows);
    if (pattern_is_given(&keys->functions) && stats_keys_see_functions(keys))
        write_row_calls(stats_table, rows);
}

static void write_totals_json(struct json *json, const struct selection *selection)
{
    selection_write_value(selection, json_member(json, "total"),
                          selection_value(selection, selection->total));
    json_number(json, "total_samples", selection->total.samples);
}

static void write_events_json(struct stats_table *stats_table, struct json *json)
{
    json_begin_array(json, "events");
    vec_foreach (event, &stats_table->events) {
        json_begin_object(json, NULL);
        json_text(json, "event", event->name);
        json_text(json, "unit", selection_unit(event->selection));
        write_totals_json(json, event->selection);
        if (stats_table->divisor && event != stats_table->divisor)
            text_significant(json_member(json, "ratio"), whole_ratio(stats_table, event),
                             EXACT_DIGITS);
        json_end_object(json);
    }
    json_end_array(json);
    if (stats_table->divisor)
        json_text(json, "per", stats_table->divisor->name);
}

static void write_baseline_json(struct json *json, const struct selection *selection)
{
    json_begin_object(json, "base");
    json_text(json, "event", selection->baseline->name);
    write_totals_json(json, selection->baseline);
    text_significant(json_member(json, "scale"), selection_scale(selection), EXACT_DIGITS);
    json_end_object(json);
}

static void write_json(struct stats_table *stats_table, const u32 *rows, size_t count)
{
    const struct selection *selection = stats_table->selection;
    struct json json = {.out = stats_table->out};
    json_begin_object(&json, NULL);
    json_text(&json, "event", selection->name);
    json_text(&json, "weight", selection->by_samples ? "samples" : "period");
    json_text(&json, "unit", selection_unit(selection));
    write_totals_json(&json, selection);

    struct callers_callees callers_callees = {0};
    bool has_row_calls = stats_keys_see_functions(stats_table->options->keys);
    if (has_row_calls)
        callers_callees_init(&callers_callees, &stats_table->stats, rows, count);
    json_begin_array(&json, "rows");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(&json, NULL);
        grid_write_members(&stats_table->grid, &json, i);
        if (has_row_calls)
            stats_table_write_row_calls_json(stats_table, &json,
                                             &callers_callees.row_calls.items[i]);
        json_end_object(&json);
    }
    json_end_array(&json);
    if (has_row_calls)
        stats_table_write_chains_json(stats_table, &json, &callers_callees);
    callers_callees_deinit(&callers_callees);

    write_events_json(stats_table, &json);
    if (selection->baseline)
        write_baseline_json(&json, selection);
    json_end_object(&json);
}

static struct error *write_stats_table(struct stats_table *stats_table, const row_list *rows)
{
    const struct profile *profile = stats_table->selection->profile;
    if (!rows->count && pattern_is_given(&stats_table->options->keys->functions))
        return error_create(ERROR_INPUT, profile_inputs_name(profile),
                            "--function matches none of its functions; without that option they "
                            "are all listed");
    if (stats_table->options->across) {
        struct error *error =
            partition_init(&stats_table->partition, profile,
                           (struct part_rule){.kind = stats_table->options->across});
        if (error)
            return error;
        stats_table->imbalances = find_imbalances(&stats_table->stats, &stats_table->partition);
    }

    if (stats_table->layout->format == FORMAT_TABLE) {
        write_tables(stats_table, rows);
        return NULL;
    }
    size_t shown = rows_to_show(rows->count, stats_table->layout->top);
    stats_table_fill(stats_table, for_programs, rows->items, shown);
    if (stats_table->layout->format == FORMAT_CSV)
        grid_write_csv(&stats_table->grid, stats_table->out);
    else
        write_json(stats_table, rows->items, shown);
    return NULL;
}

struct error *export_stats(struct out *out, const struct selection *selections, size_t count,
                           const struct stats_options *options, const struct grid_layout *layout)
{
    struct stats_table stats_table = {
        .out = out,
        .selection = selections,
        .options = options,
        .layout = layout,
        .grid = {.format = layout->format, .colored = layout->colored},
    };
    stats_init(&stats_table.stats, selections, options->keys);
    for (size_t i = 0; i < count; i++) {
        if (!i || !is_shown_anyway(selections, i))
            add_event(&stats_table, &selections[i]);
    }
    if (selections->divisor) {
        add_event(&stats_table, selections->divisor);
        stats_table.divisor = vec_last(&stats_table.events);
    }
    row_list rows = stats_rank(&stats_table.stats, options->ranked_by);
    struct error *error = write_stats_table(&stats_table, &rows);

    vec_deinit(&rows);
    stats_deinit(&stats_table.stats);
    vec_deinit(&stats_table.events);
    partition_deinit(&stats_table.partition);
    free(stats_table.imbalances);
    grid_deinit(&stats_table.grid);
    arena_deinit(&stats_table.arena);
    return error;
}
