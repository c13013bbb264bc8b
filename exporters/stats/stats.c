#include "exporters/stats/stats.h"

#include "base/text.h"
#include "exporters/common/markdown.h"
#include "exporters/common/summary.h"
#include "exporters/stats/callers_callees.h"
#include "exporters/stats/changes.h"
#include "exporters/stats/columns.h"

#define LETTERS 26

/* Scripts depend on this order, so a new block goes at the end. */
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
                                          BLOCK_DURATIONS,
                                          BLOCK_END};

static const enum block for_people[] = {
    BLOCK_KEYS,      BLOCK_INSTRUCTION, BLOCK_COST,     BLOCK_OTHER_EVENTS, BLOCK_RATIOS,
    BLOCK_DURATIONS, BLOCK_CALLS,       BLOCK_BRANCHES, BLOCK_OBJECT,       BLOCK_END};

static const char *const part_nouns[] = {[PARTS_THREADS] = "threads",
                                         [PARTS_PROCESSES] = "processes",
                                         [PARTS_CPUS] = "CPUs",
                                         [PARTS_INPUTS] = "inputs"};

static void add_event(struct stats_table *table, const struct selection *selection)
{
    size_t index = table->events.count, duplicates = 0;
    vec_foreach (event, &table->events)
        duplicates += text_equal(event->selection->name, selection->name);
    char letter = (char)('A' + index % LETTERS);
    vec_push(&table->events,
             {selection, index ? stats_add_selection(&table->stats, selection) : table->stats.costs,
              duplicates ? arena_printf(&table->arena, "%s#%zu", selection->name, duplicates + 1)
                         : selection->name,
              arena_printf(&table->arena, "%c%.0zu", letter, index / LETTERS)});
}

/* Whether the selection is already shown, as an earlier selection or as the divisor. */
static bool is_shown_anyway(const struct selection *selections, size_t index)
{
    bool is_shown = selections->divisor && selection_equal(selections->divisor, &selections[index]);
    for (size_t i = 0; i < index; i++)
        is_shown |= selection_equal(&selections[i], &selections[index]);
    return is_shown;
}

static bool differ_in_kind(const struct stats *stats, const struct cost *costs)
{
    for (size_t row = 0; costs && row < stats->rows.list.count; row++) {
        const struct weight *weights = costs[row].of;
        if (weights[COST_SELF].period != weights[COST_TOTAL].period ||
            weights[COST_SELF].samples != weights[COST_TOTAL].samples)
            return true;
    }
    return false;
}

static bool has_totals(const struct stats_table *table)
{
    bool differ = differ_in_kind(&table->stats, table->stats.baseline_costs);
    vec_foreach (event, &table->events)
        differ = differ || differ_in_kind(&table->stats, event->costs);
    return differ;
}

static double whole_ratio(const struct stats_table *table, const struct shown_event *event)
{
    const struct selection *divisor = table->divisor->selection;
    return selection_ratio(event->selection, event->selection->total, divisor, divisor->total);
}

static void write_baseline_summary(struct stats_table *table)
{
    const struct selection *selection = table->selection;
    struct out *out = table->out;
    out_text(out, "against ");
    grid_write_summary(&table->grid, out, selection->baseline);
    if (selection_scales_by_runs(selection))
        out_printf(out, ", scaled by %zu/%zu for the number of runs", selection->run_count,
                   selection->baseline->run_count);
    if (selection->frequency)
        out_printf(out, ", scaled by %" PRIu64 "/%" PRIu64 " for the frequency",
                   selection->frequency, selection->baseline->frequency);
    out_text(out, selection->normalizes ? ", scaled to the same total" : "");
}

static void write_summaries(struct stats_table *table)
{
    struct out *out = table->out;
    vec_foreach (event, &table->events) {
        if (event != table->events.items)
            grid_break_line(&table->grid, out);
        if (table->events.count > 1)
            out_printf(out, "%s  ", event->letter);
        grid_write_summary(&table->grid, out, event->selection);
        if (table->divisor && event != table->divisor) {
            out_printf(out, "; %s/%s is ", event->letter, table->divisor->letter);
            text_significant(out, whole_ratio(table, event), READABLE_DIGITS);
        }
    }
    if (table->selection->baseline) {
        grid_break_line(&table->grid, out);
        write_baseline_summary(table);
    }
    out_char(out, '\n');
}

/* Whoever reads a posted summary does not see standard error, which has these warnings. */
static void write_warnings(struct stats_table *table)
{
    struct out *out = table->out;
    if (table->selection->rate_note) {
        out_text(out, "**Note:** ");
        markdown_write_code(out, table->selection->rate_note, IN_PARAGRAPH);
        out_text(out, "\n\n");
    }
    vec_foreach (input, &table->selection->profile->inputs) {
        if (input->corruption.count) {
            out_text(out, "**Warning:** ");
            markdown_write_code(out, input->name, IN_PARAGRAPH);
            out_text(out, " is truncated or corrupt, so some of its cost may be missing.\n\n");
        }
    }
}

static void write_imbalances(struct stats_table *table, const row_list *rows)
{
    const char *noun = part_nouns[table->partition.kind];
    stats_table_write_rows(table, arena_printf(&table->arena, "Self cost across %s", noun),
                           (const enum block[]){BLOCK_KEYS, BLOCK_SELF_IMBALANCE, BLOCK_END}, rows);
    stats_table_write_rows(table, arena_printf(&table->arena, "Total cost across %s", noun),
                           (const enum block[]){BLOCK_KEYS, BLOCK_TOTAL_IMBALANCE, BLOCK_END},
                           rows);
}

static void write_callers_callees(struct stats_table *table, const row_list *rows)
{
    struct callers_callees graph;
    callers_callees_init(&graph, &table->stats, rows->items,
                         rows_to_show(rows->count, table->layout->top));
    for (size_t i = 0; i < graph.row_calls.count; i++)
        stats_table_write_callers_callees(table, rows->items[i], &graph, &graph.row_calls.items[i]);
    callers_callees_deinit(&graph);
}

static bool shows_callers(const struct stats_keys *keys)
{
    return pattern_is_given(&keys->functions) && stats_keys_see_functions(keys);
}

static void write_tables(struct stats_table *table, const row_list *rows)
{
    const struct stats_keys *keys = table->options->keys;
    bool is_markdown = table->layout->format == FORMAT_MARKDOWN;
    table->has_totals = has_totals(table);
    if (is_markdown && table->selection->baseline) {
        stats_table_write_verdict(table, rows);
        write_warnings(table);
    }
    write_summaries(table);
    if (!is_markdown && table->selection->baseline)
        stats_table_write_whole_change(table);
    if (!table->selection->baseline || table->events.count > 1 || table->durations)
        stats_table_write_rows(table, NULL, for_people, rows);
    if (table->selection->baseline)
        stats_table_write_changes(table, rows);
    if (table->imbalances)
        write_imbalances(table, rows);
    if (shows_callers(keys))
        write_callers_callees(table, rows);
    if (stats_keys_have(keys, KEY_CATEGORY) || keys->only_unmatched)
        write_guesses_note(table->out, table->selection->profile, table->layout->width);
}

static void write_totals_json(struct json *json, const struct selection *selection)
{
    selection_write_value(selection, json_member(json, "total"),
                          selection_value(selection, selection->total));
    json_number(json, "total_samples", selection->total.samples);
}

static void write_events_json(struct stats_table *table, struct json *json)
{
    json_begin_array(json, "events");
    vec_foreach (event, &table->events) {
        json_begin_object(json, NULL);
        json_text(json, "event", event->name);
        json_text(json, "unit", selection_unit(event->selection));
        write_totals_json(json, event->selection);
        if (table->divisor && event != table->divisor)
            text_significant(json_member(json, "ratio"), whole_ratio(table, event), EXACT_DIGITS);
        json_end_object(json);
    }
    json_end_array(json);
    if (table->divisor)
        json_text(json, "per", table->divisor->name);
}

static void write_baseline_json(struct json *json, const struct selection *selection)
{
    json_begin_object(json, "base");
    json_text(json, "event", selection->baseline->name);
    write_totals_json(json, selection->baseline);
    text_significant(json_member(json, "scale"), selection_scale(selection), EXACT_DIGITS);
    json_end_object(json);
}

static void write_json(struct stats_table *table, const u32 *rows, size_t count)
{
    const struct selection *selection = table->selection;
    struct json json;
    json_init(&json, table->out);
    json_begin_object(&json, NULL);
    json_text(&json, "event", selection->name);
    json_text(&json, "weight", selection->by_samples ? "samples" : "period");
    json_text(&json, "unit", selection_unit(selection));
    write_totals_json(&json, selection);

    struct callers_callees graph = {0};
    bool has_callers = stats_keys_see_functions(table->options->keys);
    if (has_callers)
        callers_callees_init(&graph, &table->stats, rows, count);
    json_begin_array(&json, "rows");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(&json, NULL);
        grid_write_members(&table->grid, &json, i);
        if (has_callers)
            stats_table_write_callers_callees_json(table, &json, &graph.row_calls.items[i]);
        json_end_object(&json);
    }
    json_end_array(&json);
    if (has_callers)
        stats_table_write_chains_json(table, &json, &graph);
    callers_callees_deinit(&graph);

    write_events_json(table, &json);
    if (selection->baseline)
        write_baseline_json(&json, selection);
    json_end_object(&json);
}

static void find_chains_if_shown(struct stats_table *table)
{
    const struct stats_keys *keys = table->options->keys;
    bool shows_shapes = format_is_for_people(table->layout->format) ? shows_callers(keys)
                                                                    : stats_keys_see_frames(keys);
    if (shows_shapes || selection_event(table->selection)->has_durations)
        stats_find_chains(&table->stats);
    if (shows_shapes)
        stats_measure_shapes(&table->stats);
}

static struct error *write_stats_table(struct stats_table *table, const row_list *rows)
{
    const struct profile *profile = table->selection->profile;
    if (!rows->count && pattern_is_given(&table->options->keys->functions))
        return error_create(
            ERROR_INPUT, profile_inputs_name(profile),
            "--function matches no function in the profile; leave it out to list them all");
    if (table->options->across) {
        struct error *error = partition_init(&table->partition, profile,
                                             (struct part_rule){.kind = table->options->across});
        if (error)
            return error;
        table->imbalances = find_imbalances(&table->stats, &table->partition);
    }

    find_chains_if_shown(table);
    table->durations = find_call_durations(&table->stats);

    if (format_is_for_people(table->layout->format)) {
        write_tables(table, rows);
        return NULL;
    }
    size_t shown = rows_to_show(rows->count, table->layout->top);
    stats_table_fill(table, for_programs, rows->items, shown);
    if (table->layout->format == FORMAT_CSV)
        grid_write_csv(&table->grid, table->out);
    else
        write_json(table, rows->items, shown);
    return NULL;
}

struct error *export_stats(struct out *out, const struct selection *selections, size_t count,
                           const struct stats_options *options, const struct grid_layout *layout,
                           struct pool *pool)
{
    struct stats_table table = {
        .out = out,
        .selection = selections,
        .options = options,
        .layout = layout,
    };
    grid_init(&table.grid, layout->format, layout->colored);
    stats_init(&table.stats, selections, options->keys, pool);
    for (size_t i = 0; i < count; i++) {
        if (!i || !is_shown_anyway(selections, i))
            add_event(&table, &selections[i]);
    }
    if (selections->divisor) {
        add_event(&table, selections->divisor);
        table.divisor = vec_last(&table.events);
    }
    row_list rows = stats_rank(&table.stats, options->ranked_by);
    struct error *error = write_stats_table(&table, &rows);

    vec_deinit(&rows);
    stats_deinit(&table.stats);
    vec_deinit(&table.events);
    partition_deinit(&table.partition);
    free(table.imbalances);
    free(table.durations);
    grid_deinit(&table.grid);
    arena_deinit(&table.arena);
    return error;
}
