#include "exporters/report/events.h"

#include "base/text.h"
#include "exporters/info/lists.h"
#include "exporters/report/chains.h"
#include "profile/analysis/edges.h"

#define CAUSES_KEPT 20

void report_write_input(struct json *json, const struct profile *profile)
{
    const struct input *input = profile->inputs.items;
    json_begin_object(json, "input");
    json_text(json, "name", input->name);
    json_text(json, "format", input->format->name);
    json_text(json, "commandLine", input->command_line);
    json_text(json, "host", input->hostname);
    json_text(json, "kernel", input->os_release);
    json_text(json, "architecture", input->arch);
    json_text(json, "cpu", input->cpu_model);
    json_number(json, "cpus", input->cpus);
    json_number(json, "duration", input->duration);
    json_number(json, "samples", input->samples);
    json_number(json, "lost", input->lost);
    json_number(json, "throttled", input->throttles);
    json_number(json, "segments", input->trace.segments);
    json_number(json, "brokenSegments", input->trace.broken_segments);
    json_number(json, "faults", input->corruption.count + input->unlisted_corruption);
    bool is_decoded = input->trace.is_present && !input->trace.refusal;
    json_text(json, "undecoded", is_decoded ? NULL : input->aux_kind);

    struct grid grid;
    grid_init(&grid, FORMAT_JSON, false);
    list_corruption(&grid, profile);
    grid_write_json(&grid, json, "damage");
    list_trace_gaps(grid_reset(&grid), profile);
    grid_write_json(&grid, json, "traceGaps");
    grid_deinit(&grid);
    json_end_object(json);
}

/* Finding an event's chains walks every stack, so the tasks run in parallel. */
struct chains_task {
    const struct selection *selection;
    bool by_function;
    struct out json;
};

struct entry {
    struct selection selection;
    struct chains_task by_category, by_function;
};

static void find_chains(void *argument)
{
    struct chains_task *task = argument;
    report_write_chains(&task->json, task->selection, task->by_function);
}

static void write_chains(struct json *json, struct entry *entry)
{
    json_begin_object(json, "chains");
    struct out *category = &entry->by_category.json, *function = &entry->by_function.json;
    out_bytes(json_member(json, "category"), category->bytes, category->size);
    out_bytes(json_member(json, "function"), function->bytes, function->size);
    json_end_object(json);
    out_deinit(category);
    out_deinit(function);
}

static void write_causes(struct json *json, const struct selection *selection)
{
    struct cause_report causes;
    struct grid grid;
    grid_init(&grid, FORMAT_JSON, false);
    cause_report_init(&causes, selection);
    write_percent(json_member(json, "unnamedPercent"), causes.unnamed, causes.total);
    write_percent(json_member(json, "truncatedPercent"), causes.truncated, causes.total);
    list_causes(&grid, selection->profile, &causes, CAUSES_KEPT);
    grid_write_json(&grid, json, "gaps");
    grid_deinit(&grid);
    cause_report_deinit(&causes);
}

static void write_event(struct json *json, const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    json_text(json, "name", selection->name);
    json_text(json, "unit", selection_unit(selection));
    json_number(json, "decimals", selection_decimals(selection));
    json_number(json, "total", selection_value(selection, selection->total));
    json_number(json, "samples", selection->total.samples);
    json_text(json, "stacks", event->stack_kind);
    json_flag(json, "isExact", event->is_exact);
    json_flag(json, "isDerived", event->is_derived);
    json_flag(json, "hasIntervals",
              (event->is_exact || event->is_derived) &&
                  text_equal(selection_unit(selection), UNIT_NANOSECONDS));
    json_number(json, "frequency", event->frequency);
    json_flag(json, "countsSamples", event->counts_samples);
    json_flag(json, "countsCalls", event->counts_calls);
    json_flag(json, "hasBranchStacks", selection_had_branches(selection));
    json_begin_array(json, "ids");
    for (size_t id = 0; id < selection->profile->events.count; id++) {
        if (selection->events[id])
            json_number(json, NULL, id);
    }
    json_end_array(json);
}

static bool is_only(const struct selection *selection, size_t event)
{
    return selection && selection->event_count == 1 && selection->first_event == event;
}

/*
 * Returns the number of entries. The first `*borrowed` of them are shallow copies of the selection
 * and its divisor.
 */
static size_t list_entries(struct entry *entries, const struct selection *chosen, size_t *borrowed)
{
    size_t count = 0;
    entries[count++].selection = *chosen;
    if (chosen->divisor && !selection_equal(chosen, chosen->divisor))
        entries[count++].selection = *chosen->divisor;
    *borrowed = count;
    for (size_t id = 0; id < chosen->profile->events.count; id++) {
        if (is_only(chosen, id) || is_only(chosen->divisor, id))
            continue;
        char *position = mem_printf("%zu", id);
        struct selection *selection = &entries[count].selection;
        struct error *no_weight =
            selection_init(selection, chosen->profile, position, chosen->by_samples);
        if (no_weight) {
            selection_deinit(selection);
            error_destroy(no_weight);
        } else {
            count++;
        }
        free(position);
    }
    return count;
}

void report_write_events(struct json *json, const struct selection *selection, bool with_chains,
                         struct pool *pool)
{
    struct entry *entries = NEW_ARRAY(struct entry, selection->profile->events.count + 2);
    size_t borrowed, count = list_entries(entries, selection, &borrowed);
    struct job_group tasks = {0};
    for (struct entry *entry = entries; with_chains && entry < entries + count; entry++) {
        entry->by_category = (struct chains_task){&entry->selection, .by_function = false};
        entry->by_function = (struct chains_task){&entry->selection, .by_function = true};
        pool_submit(pool, &tasks, find_chains, &entry->by_function);
        pool_submit(pool, &tasks, find_chains, &entry->by_category);
    }
    pool_wait(pool, &tasks);

    json_flag(json, "opensOnRatio", borrowed > 1);
    json_begin_array(json, "events");
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        json_begin_object(json, NULL);
        write_event(json, &entry->selection);
        write_causes(json, &entry->selection);
        if (with_chains)
            write_chains(json, entry);
        json_end_object(json);
        if (entry >= entries + borrowed)
            selection_deinit(&entry->selection);
    }
    json_end_array(json);
    free(entries);
}
