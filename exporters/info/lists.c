#include "exporters/info/lists.h"

#include "base/text.h"

/*
 * A trace's instructions count as its samples. Its other events would count them a second time, and
 * so would the events that are derived from samples.
 */
static u64 samples_in(const struct profile *profile, const struct row *row)
{
    const struct event *event = &profile->events.items[row->key.event];
    bool repeats =
        event->is_exact && !text_equal(profile_text(profile, event->key.name), "instructions");
    return repeats || event->is_derived ? 0 : row->weight.samples;
}

void list_events(struct grid *grid, const struct profile *profile)
{
    grid_add_text_column(grid, "name");
    grid_add_number_column(grid, "samples");
    grid_add_number_column(grid, "period");
    grid_add_text_column(grid, "unit");
    grid_add_text_column(grid, "stack");
    grid_add_number_column(grid, "frequency");
    grid_add_number_column(grid, "fixed_period");
    grid_add_number_column(grid, "branch_stacks");
    grid_add_column(grid, (struct column){"fields", .need = COLUMN_UNSHOWN});
    vec_foreach (event, &profile->events) {
        grid_text(grid, profile_text(profile, event->key.name));
        grid_count(grid, event->kept.samples);
        if (event->decimals) {
            text_fixed_point(&grid->scratch, event->kept.period, event->decimals);
            grid_take_scratch(grid);
        } else {
            grid_count(grid, event->kept.period);
        }
        grid_text(grid, profile_text(profile, event->key.unit));
        grid_text(grid, event->stack_kind);
        grid_count_if(grid, event->frequency, event->frequency);
        grid_count_if(grid, event->fixed_period, event->fixed_period);
        grid_text(grid, event->has_branch_stacks ? "true" : "false");
        grid_text(grid, event->fields == EMPTY_TEXT ? NULL : profile_text(profile, event->fields));
    }
}

void list_tracepoint_fields(struct grid *grid, const struct profile *profile)
{
    grid_add_text_column(grid, "event");
    grid_add_column(grid, (struct column){"fields", .is_prose = true});
    vec_foreach (event, &profile->events) {
        if (event->fields != EMPTY_TEXT) {
            grid_text(grid, profile_text(profile, event->key.name));
            grid_text(grid, profile_text(profile, event->fields));
        }
    }
}

void list_corruption(struct grid *grid, const struct profile *profile)
{
    grid_add_text_column(grid, "file");
    grid_add_number_column(grid, "offset");
    grid_add_number_column(grid, "line");
    grid_add_number_column(grid, "bytes_skipped");
    grid_add_text_column(grid, "cause");
    vec_foreach (input, &profile->inputs) {
        vec_foreach (corruption, &input->corruption) {
            grid_text(grid, corruption->file);
            grid_count(grid, corruption->offset);
            grid_count_if(grid, corruption->line, corruption->line);
            grid_count(grid, corruption->skipped);
            grid_text(grid, corruption->cause);
        }
    }
}

struct process_total {
    struct context context;
    u64 samples;
};

static int compare_processes(const void *a, const void *b, void *profile)
{
    const struct process_total *x = a, *y = b;
    return x->samples != y->samples ? COMPARE(y->samples, x->samples)
                                    : profile_compare_contexts(profile, &x->context, &y->context);
}

size_t list_processes(struct grid *grid, const struct profile *profile, size_t top)
{
    struct context_groups processes;
    context_groups_init(&processes, profile, (text_id[]){LABEL_COMM, LABEL_PID}, 2, false);
    TABLE(struct process_total) totals = {0};
    vec_foreach (row, &profile->rows) {
        const struct context *process = &processes.list.items[processes.group_of[row->key.context]];
        if (context_comm(process) != NO_ID)
            table_entry(&totals, process)->samples += samples_in(profile, row);
    }
    vec_sort(&totals, compare_processes, profile);

    grid_add_number_column(grid, "pid");
    grid_add_text_column(grid, "comm");
    grid_add_number_column(grid, "samples");
    size_t count = totals.count, shown = rows_to_show(count, top);
    for (size_t i = 0; i < shown; i++) {
        grid_id(grid, context_id(&totals.items[i].context, LABEL_PID));
        grid_text(grid, profile_text(profile, context_comm(&totals.items[i].context)));
        grid_count(grid, totals.items[i].samples);
    }
    table_deinit(&totals);
    context_groups_deinit(&processes);
    return count - shown;
}

struct object_total {
    u64 samples;
    u32 object;
    const struct object_report *report;
};

static int compare_objects(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct object_total *x = a, *y = b;
    return x->samples != y->samples ? COMPARE(y->samples, x->samples)
                                    : COMPARE(x->object, y->object);
}

static struct object_total *total_by_object(const struct profile *profile)
{
    struct object_total *totals = NEW_ARRAY(struct object_total, profile->objects.count);
    for (size_t i = 0; i < profile->objects.count; i++)
        totals[i].object = i;
    vec_foreach (row, &profile->rows) {
        u32 object = profile_leaf(profile, row->key.stack)->object;
        if (object != NO_ID)
            totals[object].samples += samples_in(profile, row);
    }
    vec_foreach (input, &profile->inputs) {
        vec_foreach (report, &input->reports)
            totals[report->object].report = report;
    }
    sort_items(totals, profile->objects.count, sizeof *totals, compare_objects, NULL);
    return totals;
}

size_t list_objects(struct grid *grid, const struct profile *profile, size_t top)
{
    bool for_programs = !grid_is_for_people(grid);
    grid_add_text_column(grid, "path");
    grid_add_number_column(grid, "samples");
    grid_add_text_column(grid, "build_id");
    grid_add_text_column(grid, "confirmed_by");
    if (for_programs) {
        grid_add_text_column(grid, "symbols_from");
        grid_add_text_column(grid, "caveat");
    }
    struct object_total *totals = total_by_object(profile);
    size_t shown = rows_to_show(profile->objects.count, top);
    for (const struct object_total *total = totals; total < totals + shown; total++) {
        const struct code_object_key *key = &profile->objects.items[total->object].key;
        grid_text(grid, profile_text(profile, key->path));
        grid_count(grid, total->samples);
        grid_text(grid, key->build_id == EMPTY_TEXT ? NULL : profile_text(profile, key->build_id));
        grid_text(grid, total->report ? total->report->confirmed_by : NULL);
        if (for_programs) {
            grid_text(grid, total->report ? total->report->symbols_from : NULL);
            grid_text(grid, total->report ? total->report->warning : NULL);
        }
    }
    free(totals);
    return profile->objects.count - shown;
}

size_t list_causes(struct grid *grid, const struct profile *profile,
                   const struct cause_report *report, size_t top)
{
    bool for_programs = !grid_is_for_people(grid);
    grid_add_number_column(grid, "percent");
    grid_add_text_column(grid, "effect");
    grid_add_text_column(grid, "object");
    if (for_programs)
        grid_add_text_column(grid, "code");
    grid_add_column(grid, (struct column){"cause", .is_prose = true});
    grid_add_column(grid, (struct column){"remedy", .is_prose = true});
    size_t shown = rows_to_show(report->shares.count, top);
    for (size_t i = 0; i < shown; i++) {
        const struct cause_share *share = &report->shares.items[i];
        const struct cause_text *text = cause_text(share->key.cause);
        grid_percent(grid, share->value, report->total);
        grid_text(grid, !share->cuts ? "unnamed" : share->leaves_unnamed ? "both" : "truncated");
        grid_text(grid, profile_object_path(profile, share->key.object));
        if (for_programs)
            grid_text(grid, text->code);
        grid_text(grid, text->cause);
        grid_text(grid, text->remedy);
    }
    return report->shares.count - shown;
}

void list_trace_gaps(struct grid *grid, const struct profile *profile)
{
    bool for_programs = !grid_is_for_people(grid);
    if (for_programs)
        grid_add_text_column(grid, "input");
    grid_add_number_column(grid, "count");
    grid_add_number_column(grid, "bytes");
    grid_add_text_column(grid, "object");
    if (for_programs)
        grid_add_text_column(grid, "code");
    grid_add_column(grid, (struct column){"cause", .is_prose = true});
    grid_add_column(grid, (struct column){"remedy", .is_prose = true});
    vec_foreach (input, &profile->inputs) {
        vec_foreach (gap, &input->trace.gaps) {
            const struct cause_text *text = cause_text(gap->cause);
            if (for_programs)
                grid_text(grid, input->name);
            grid_count(grid, gap->count);
            grid_count(grid, gap->bytes);
            grid_text(grid, gap->object);
            if (for_programs)
                grid_text(grid, text->code);
            grid_text(grid, text->cause);
            grid_text(grid, text->remedy);
        }
    }
}

void list_searches(struct grid *grid, const struct profile *profile)
{
    grid_add_text_column(grid, "object");
    grid_add_text_column(grid, "path");
    grid_add_text_column(grid, "outcome");
    vec_foreach (input, &profile->inputs) {
        vec_foreach (report, &input->reports) {
            for (size_t i = 0; i < report->step_count; i++) {
                grid_text(grid, profile_object_path(profile, report->object));
                grid_text(grid, report->steps[i].path);
                grid_text(grid, report->steps[i].outcome);
            }
        }
    }
}
