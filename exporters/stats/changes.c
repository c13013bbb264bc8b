#include "exporters/stats/changes.h"

#include "base/text.h"
#include "exporters/stats/columns.h"
#include "profile/analysis/compare/comparison.h"

static const enum block self_first[] = {BLOCK_KEYS,         BLOCK_INSTRUCTION, BLOCK_SELF_CHANGE,
                                        BLOCK_TOTAL_CHANGE, BLOCK_OBJECT,      BLOCK_END};
static const enum block total_first[] = {BLOCK_KEYS,        BLOCK_INSTRUCTION, BLOCK_TOTAL_CHANGE,
                                         BLOCK_SELF_CHANGE, BLOCK_OBJECT,      BLOCK_END};

static void write_whole_change(struct out *out, struct change whole)
{
    out_printf(out, "The overall cost %s by ", whole.amount > 0 ? "grew" : "shrank");
    write_percent(out, magnitude(whole.amount), whole.before);
    out_text(out, whole.is_noise ? "%, which is within noise." : "%.");
}

/* --fail-if also tests the change in the overall total, so the table shows it. */
void stats_table_write_whole_change(struct stats_table *table)
{
    struct change whole = stats_whole_change(&table->stats);
    if (whole.amount && whole.before) {
        write_whole_change(table->out, whole);
        out_char(table->out, '\n');
    }
}

void stats_table_write_verdict(struct stats_table *table, const row_list *rows)
{
    struct out *out = table->out;
    struct change whole = stats_whole_change(&table->stats);
    out_text(out, "**");
    if (table->selection->normalizes)
        out_text(out, "Only percentages are compared.");
    else if (!whole.amount)
        out_text(out, "The overall cost did not change.");
    else if (!whole.before)
        out_text(out, "All the cost is new, because the baseline is empty.");
    else
        write_whole_change(out, whole);

    size_t rises = 0, falls = 0;
    vec_foreach (row, rows) {
        struct change change = stats_change(&table->stats, *row, table->options->ranked_by);
        rises += !change.is_noise && change.amount > 0;
        falls += !change.is_noise && change.amount < 0;
    }
    const char *cost = cost_kind_name(table->options->ranked_by),
               *noun = stats_keys_see_functions(table->options->keys) ? "function" : "row";
    if (!rises && !falls) {
        out_printf(out, "** No %s's %s cost changed by more than noise.\n\n", noun, cost);
        return;
    }
    out_printf(out, "** The %s cost %s by more than noise in ", cost, rises ? "rose" : "fell");
    text_count(out, rises ? rises : falls, noun);
    if (rises && falls) {
        out_text(out, " and fell in ");
        text_grouped(out, falls);
    }
    out_text(out, ".\n\n");
}

struct sorted_changes {
    row_list rises, falls;
    size_t hidden;  /* the rows that were left out as noise */
    bool has_noise; /* a row in one of the lists has a change that is within noise */
};

/* A row goes by the cost that ranks it, or by its other cost if the first has nothing to show. */
static void sort_change(struct sorted_changes *sorted, const struct stats_table *table, u32 row)
{
    /* A summary that is posted should hold only what someone has to look at. */
    bool hides_noise = table->grid.format == FORMAT_MARKDOWN && table->layout->top;
    bool by_self = table->options->ranked_by == COST_SELF;
    struct change first = stats_change(&table->stats, row, by_self ? COST_SELF : COST_TOTAL),
                  second = stats_change(&table->stats, row, by_self ? COST_TOTAL : COST_SELF);
    if (!first.amount && !second.amount)
        return;
    struct change deciding = first.amount && !(hides_noise && first.is_noise) ? first : second;
    if (hides_noise && deciding.is_noise) {
        sorted->hidden++;
        return;
    }
    vec_push(deciding.amount > 0 ? &sorted->rises : &sorted->falls, row);
    sorted->has_noise |= (first.amount && first.is_noise) || (second.amount && second.is_noise);
}

static void write_legend(struct stats_table *table, const struct sorted_changes *sorted)
{
    struct out *out = table->out;
    out_text(out, "\n\"growth\" is the change, relative to the row's baseline cost.\n\"of whole\" "
                  "is the change, relative to the whole baseline.\n");
    if (sorted->has_noise)
        out_text(out, table->stats.run_variances ? NOISE_MARK
                          " marks a change within sampling noise or run-to-run variation.\n"
                                                 : NOISE_MARK
                          " marks a change within sampling noise.\n");
}

static void add_nearby(struct stats_table *table, const row_list *rows)
{
    for (size_t i = 0; i < rows_to_show(rows->count, table->layout->top); i++)
        stats_table_add_nearby(table, rows->items[i]);
}

void stats_table_write_changes(struct stats_table *table, const row_list *rows)
{
    struct sorted_changes sorted = {0};
    vec_foreach (row, rows)
        sort_change(&sorted, table, *row);
    bool by_self = table->options->ranked_by == COST_SELF;
    const enum block *blocks = by_self ? self_first : total_first;
    add_nearby(table, &sorted.rises);
    add_nearby(table, &sorted.falls);
    stats_table_write_rows(table,
                           by_self ? "Largest rises, by self cost" : "Largest rises, by total cost",
                           blocks, &sorted.rises);
    stats_table_write_rows(table,
                           by_self ? "Largest falls, by self cost" : "Largest falls, by total cost",
                           blocks, &sorted.falls);
    table->grid.nearby_names.count = 0;
    if (sorted.rises.count || sorted.falls.count)
        write_legend(table, &sorted);
    else if (!sorted.hidden)
        out_text(table->out, "\nNo cost changed.\n");
    if (sorted.hidden) {
        out_char(table->out, '\n');
        text_count(table->out, sorted.hidden, "row");
        out_text(table->out, " changed only within noise; `--top 0` shows all.\n");
    }
    vec_deinit(&sorted.rises);
    vec_deinit(&sorted.falls);
}
