#include "exporters/stats/stats.h"

#include "base/text.h"
#include "exporters/stats/callers_callees.h"
#include "exporters/stats/columns.h"
#include "profile/analysis/compare/comparison.h"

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

static void write_rows(struct stats_table *table, const char *heading, const enum block *blocks,
                       const row_list *rows)
{
    size_t shown = rows_to_show(rows->count, table->layout->top);
    stats_table_fill(table, blocks, rows->items, shown);
    grid_write_section(&table->grid, table->out, heading, rows->count - shown,
                       table->layout->width);
}

static double whole_ratio(const struct stats_table *table, const struct shown_event *event)
{
    const struct selection *divisor = table->divisor->selection;
    return selection_ratio(event->selection, event->selection->total, divisor, divisor->total);
}

static void write_summaries(struct stats_table *table)
{
    const struct selection *selection = table->selection;
    struct out *out = table->out;
    vec_foreach (event, &table->events) {
        if (table->events.count > 1)
            out_printf(out, "%s  ", event->letter);
        selection_write_summary(event->selection, out);
        if (table->divisor && event != table->divisor) {
            out_printf(out, "; %s/%s is ", event->letter, table->divisor->letter);
            text_significant(out, whole_ratio(table, event), READABLE_DIGITS);
        }
        out_char(out, '\n');
    }
    if (selection->baseline) {
        out_text(out, "against ");
        selection_write_summary(selection->baseline, out);
        if (selection_scales_by_runs(selection))
            out_printf(out, ", scaled by %zu/%zu for the number of runs", selection->run_count,
                       selection->baseline->run_count);
        if (selection->frequency)
            out_printf(out, ", scaled by %" PRIu64 "/%" PRIu64 " for the frequency",
                       selection->frequency, selection->baseline->frequency);
        out_text(out, selection->normalizes ? ", scaled to the same total\n" : "\n");
    }
}

/* --fail-if also tests the change in the overall total, so the table shows it. */
static void write_whole_change(struct stats_table *table)
{
    struct change whole = stats_whole_change(&table->stats);
    if (!whole.amount || !whole.before)
        return;
    out_printf(table->out, "The whole %s by ", whole.amount > 0 ? "grew" : "shrank");
    write_percent(table->out, magnitude(whole.amount), whole.before);
    out_text(table->out, whole.is_noise ? "%, which is within noise.\n" : "%.\n");
}

static void write_changes(struct stats_table *table, const row_list *rows)
{
    bool by_self = table->options->ranked_by == COST_SELF, has_noise = false;
    row_list rises = {0}, falls = {0};
    vec_foreach (row, rows) {
        struct change first = stats_change(&table->stats, *row, by_self ? COST_SELF : COST_TOTAL),
                      second = stats_change(&table->stats, *row, by_self ? COST_TOTAL : COST_SELF);
        i64 amount = first.amount ? first.amount : second.amount;
        if (amount)
            vec_push(amount > 0 ? &rises : &falls, *row);
        has_noise |= (first.amount && first.is_noise) || (second.amount && second.is_noise);
    }
    write_rows(table, by_self ? "Largest rises, by self cost" : "Largest rises, by total cost",
               changes_for_people, &rises);
    write_rows(table, by_self ? "Largest falls, by self cost" : "Largest falls, by total cost",
               changes_for_people, &falls);
    if (!rises.count && !falls.count)
        out_text(table->out, "\nNo cost changed.\n");
    else
        out_printf(table->out, "\nShares are of the baseline's whole.%s\n",
                   !has_noise ? ""
                   : table->stats.run_variances
                       ? " " NOISE_MARK " is within the noise of sampling and of the runs."
                       : " " NOISE_MARK " is within sampling noise.");
    vec_deinit(&rises);
    vec_deinit(&falls);
}

static void write_imbalances(struct stats_table *table, const row_list *rows)
{
    const char *noun = part_nouns[table->partition.kind];
    write_rows(table, arena_printf(&table->arena, "Self cost across %s", noun),
               (const enum block[]){BLOCK_KEYS, BLOCK_SELF_IMBALANCE, BLOCK_END}, rows);
    write_rows(table, arena_printf(&table->arena, "Total cost across %s", noun),
               (const enum block[]){BLOCK_KEYS, BLOCK_TOTAL_IMBALANCE, BLOCK_END}, rows);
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

static void write_tables(struct stats_table *table, const row_list *rows)
{
    const struct stats_keys *keys = table->options->keys;
    write_summaries(table);
    if (table->selection->baseline)
        write_whole_change(table);
    if (!table->selection->baseline || table->events.count > 1)
        write_rows(table, NULL, for_people, rows);
    if (table->selection->baseline)
        write_changes(table, rows);
    if (table->imbalances)
        write_imbalances(table, rows);
    if (pattern_is_given(&keys->functions) && stats_keys_see_functions(keys))
        write_callers_callees(table, rows);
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

static struct error *write_stats_table(struct stats_table *table, const row_list *rows)
{
    const struct profile *profile = table->selection->profile;
    if (!rows->count && pattern_is_given(&table->options->keys->functions))
        return error_create(ERROR_INPUT, profile_inputs_name(profile),
                            "--function matches none of its functions; without that option they "
                            "are all listed");
    if (table->options->across) {
        struct error *error = partition_init(&table->partition, profile,
                                             (struct part_rule){.kind = table->options->across});
        if (error)
            return error;
        table->imbalances = find_imbalances(&table->stats, &table->partition);
    }

    if (table->layout->format == FORMAT_TABLE) {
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
                           const struct stats_options *options, const struct grid_layout *layout)
{
    struct stats_table table = {
        .out = out,
        .selection = selections,
        .options = options,
        .layout = layout,
    };
    grid_init(&table.grid, layout->format, layout->colored);
    stats_init(&table.stats, selections, options->keys);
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
    grid_deinit(&table.grid);
    arena_deinit(&table.arena);
    return error;
}
