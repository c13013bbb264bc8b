#include "exporters/report/events.h"

#include "base/text.h"
#include "exporters/info/lists.h"
#include "exporters/report/chains.h"
#include "profile/analysis/edges.h"
#include "profile/event_names.h"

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

struct chains_task {
    const struct chain_finder *finder;
    const struct selection *selection;
    bool by_function;
    struct job_group done;
    struct out json;
};

struct report_events {
    struct selection *selections;
    size_t count;
    size_t borrowed; /* so many come first, as shallow copies of the selection and its divisor */

    struct pool *pool;
    struct job_group jobs;
    struct event_index index;
    struct cause_report *causes;     /* by selection */
    struct chain_finder *finder;     /* or NULL */
    struct chains_task (*chains)[2]; /* by selection, and then by `by_function` */
};

static void find_chains(void *argument)
{
    struct chains_task *task = argument;
    report_write_chains(&task->json, task->finder, task->selection, task->by_function);
}

static void find_causes(void *argument)
{
    struct report_events *self = argument;
    cause_reports_init(self->causes, self->selections, self->count, &self->index.rows);
}

static void write_chains(struct json *json, struct chains_task *tasks)
{
    json_begin_object(json, "chains");
    struct out *category = &tasks[false].json, *function = &tasks[true].json;
    out_bytes(json_member(json, "category"), category->bytes, category->size);
    out_bytes(json_member(json, "function"), function->bytes, function->size);
    json_end_object(json);
    out_deinit(category);
    out_deinit(function);
}

static void write_causes(struct json *json, const struct profile *profile,
                         const struct cause_report *causes)
{
    struct grid grid;
    grid_init(&grid, FORMAT_JSON, false);
    write_percent(json_member(json, "unnamedPercent"), causes->unnamed, causes->total);
    write_percent(json_member(json, "truncatedPercent"), causes->truncated, causes->total);
    list_causes(&grid, profile, causes, CAUSES_KEPT);
    grid_write_json(&grid, json, "gaps");
    grid_deinit(&grid);
}

static void write_event(struct json *json, const struct selection *selection)
{
    const struct event *event = selection_event(selection);
    /* One kind of core must not be compared with the sum of all kinds in another job. */
    char *sum = event_name_with_scope_only(selection->name);
    const char *counted = event_name_counts_as(sum, selection->name) ? sum : selection->name;
    json_text(json, "name", selection->name);
    json_text(json, "counted", counted);
    free(sum);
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

static void list_selections(struct report_events *self, const struct selection *chosen)
{
    self->selections = NEW_ARRAY(struct selection, chosen->profile->events.count + 2);
    self->selections[self->count++] = *chosen;
    if (chosen->divisor && !selection_equal(chosen, chosen->divisor))
        self->selections[self->count++] = *chosen->divisor;
    self->borrowed = self->count;
    for (size_t id = 0; id < chosen->profile->events.count; id++) {
        if (is_only(chosen, id) || is_only(chosen->divisor, id))
            continue;
        struct selection *selection = &self->selections[self->count];
        if (selection_init_event(selection, chosen->profile, id, chosen->by_samples))
            self->count++;
        else
            selection_deinit(selection);
    }
}

static void start_chains(struct report_events *self)
{
    self->finder = chain_finder_create(self->selections->profile, &self->index);
    self->chains = mem_zeroed(self->count, sizeof *self->chains);
    for (size_t i = 0; i < self->count; i++) {
        for (int by_function = false; by_function <= true; by_function++) {
            chain_finder_prepare(self->finder, &self->selections[i], by_function, self->pool);
            self->chains[i][by_function] = (struct chains_task){.finder = self->finder,
                                                                .selection = &self->selections[i],
                                                                .by_function = by_function};
        }
    }
    for (size_t i = 0; i < self->count; i++) {
        pool_submit(self->pool, &self->chains[i][true].done, find_chains, &self->chains[i][true]);
        pool_submit(self->pool, &self->chains[i][false].done, find_chains, &self->chains[i][false]);
    }
}

struct report_events *report_events_begin(const struct selection *selection, bool with_chains,
                                          struct pool *pool)
{
    struct report_events *self = NEW(struct report_events);
    self->pool = pool;
    list_selections(self, selection);
    event_index_init(&self->index, selection->profile);
    self->causes = NEW_ARRAY(struct cause_report, self->count);
    pool_submit(pool, &self->jobs, find_causes, self);
    if (with_chains)
        start_chains(self);
    return self;
}

static void wait_for_chains(struct report_events *self, size_t selection)
{
    pool_help_until(self->pool, &self->chains[selection][true].done);
    pool_help_until(self->pool, &self->chains[selection][false].done);
}

void report_events_wait(struct report_events *self)
{
    pool_help_until(self->pool, &self->jobs);
    for (size_t i = 0; self->chains && i < self->count; i++)
        wait_for_chains(self, i);
    if (self->finder)
        chain_finder_destroy(self->finder);
    self->finder = NULL;
}

void report_events_end(struct report_events *self, struct pack *pack)
{
    struct json *json = &pack->json;
    pool_help_until(self->pool, &self->jobs);
    json_flag(json, "opensOnRatio", self->borrowed > 1);
    json_begin_array(json, "events");
    for (size_t i = 0; i < self->count; i++) {
        struct selection *selection = &self->selections[i];
        json_begin_object(json, NULL);
        write_event(json, selection);
        write_causes(json, selection->profile, &self->causes[i]);
        if (self->chains) {
            wait_for_chains(self, i); /* and no longer, so that few events' chains are in memory */
            write_chains(json, self->chains[i]);
        }
        json_end_object(json);
        pack_flush_text(pack);
        cause_report_deinit(&self->causes[i]);
        if (i >= self->borrowed)
            selection_deinit(selection);
    }
    json_end_array(json);

    report_events_wait(self);
    event_index_deinit(&self->index);
    free(self->chains);
    free(self->causes);
    free(self->selections);
    free(self);
}
