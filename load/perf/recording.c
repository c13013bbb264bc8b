#include "load/perf/recording.h"

#include "load/code/kept_code.h"
#include "load/perf/derived/merge_derived.h"
#include "load/perf/describe/input.h"
#include "load/perf/describe/missing_samples.h"
#include "load/perf/merge.h"
#include "load/perf/scheduler.h"
#include "load/perf/stacks/check_binaries.h"
#include "load/perf/stacks/name_frames.h"
#include "load/perf/stacks/repair_chains.h"
#include "load/pt/trace.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/locate/debuginfod.h"

/* A recount with a corrected binary can reach new callers, whose binaries may be wrong too. */
#define RECOUNT_LIMIT 3

/* A recording that has been read and counted, but not yet named. */
struct counted {
    struct perfdata data;
    struct load_options options; /* those that it was counted with */
    struct workers workers;
    struct weigher weigher;
    event_totals totals;
    struct loaded_trace trace;
};

const struct input_format perf_data_format = {.name = "perf.data",
                                              .is_recording = true,
                                              .has_times = true,
                                              .has_addresses = true,
                                              .has_objects = true};

/* `locations` is from name_raw_frames(), and `events` has the profile's id for each event. */
static void merge_counts(struct counted *self, const struct load_target *target, u32 **locations,
                         const u32 *events, bool is_last)
{
    struct profile *profile = target->profile;
    const aggregator_list *aggregators = &self->workers.aggregators;
    size_t count = aggregators->count;
    struct aggregator_merge *merges = NEW_ARRAY(struct aggregator_merge, count);
    for (size_t i = 0; i < count; i++) {
        struct aggregator *aggregator = aggregators->items[i];
        kept_code_add(target->options->kept_code, profile, &aggregator->builder.raw_frames,
                      locations[i]);
        merges[i] = (struct aggregator_merge){
            .aggregator = aggregator,
            .locations = locations[i],
            .sample_keys = sample_keys_merge(&aggregator->sample_keys, profile, events,
                                             &target->options->plan),
            .is_last = is_last};
    }
    /* A trace's aggregator is the last. */
    size_t sampled = count - (self->trace.counter.aggregator != NULL);
    merge_aggregators(profile, merges, sampled, target->options);
    if (sampled < count)
        loaded_trace_merge(&self->trace, target, locations[sampled], merges[sampled].sample_keys);

    struct merged_aggregator *by_number = NEW_ARRAY(struct merged_aggregator, count);
    for (size_t i = 0; i < sampled; i++)
        by_number[merges[i].aggregator->number] =
            (struct merged_aggregator){merges[i].aggregator, merges[i].referenced};
    merge_derived(profile, &self->workers.derivation, by_number, events, target->options);
    for (size_t i = 0; i < count; i++) {
        free(merges[i].sample_keys);
        free(merges[i].referenced);
    }
    free(by_number);
    free(merges);
}

static void add_to_profile(struct counted *self, const struct load_target *target, bool is_last)
{
    struct profile *profile = target->profile;
    const struct perfdata *data = &self->data;
    const struct container *container = data->container;
    aggregator_list *aggregators = &self->workers.aggregators;
    const struct load_plan *plan = &target->options->plan;
    const char *name = container->named_directory ? container->directory : data->source->name;
    struct input *input = profile_add_input(profile, name, &perf_data_format);
    describe_input(input, data);
    declare_sample_labels(profile, data);
    describe_missing_samples(input, data, &self->totals);
    input->is_outside_time =
        self->options.filter.run.first && (data->stats.last_time < self->workers.window.start ||
                                           data->stats.first_time >= self->workers.window.end);
    input->origin = MAX(perf_record_stats_start(&data->stats), self->workers.window.start);
    u32 *events = describe_events(profile, &data->header, &self->totals, plan, &self->weigher,
                                  &self->workers.derivation);
    declare_fields(profile, &data->header, events);

    struct load_options naming = *target->options;
    if (self->trace.data && !plan->frames.traced_addresses)
        naming.plan.frames.sampled_addresses = naming.plan.frames.instructions = false;
    u32 **locations = name_raw_frames(profile, &self->workers, &naming);
    merge_counts(self, target, locations, events, is_last);
    for (size_t i = 0; i < aggregators->count; i++)
        free(locations[i]);
    free(locations);
    free(events);
}

/* Only the profile of instructions has addresses, so only its code is kept. */
static void add_to_both_profiles(struct counted *self, const struct load_target *first)
{
    struct trace_profile *of_trace = first->options->of_trace;
    struct load_options options = *first->options;
    options.plan = of_trace->plan;
    options.symbols.lines = of_trace->plan.frames.lines;
    options.allows_compact_rows = false;
    add_to_profile(self, &(struct load_target){.profile = &of_trace->profile, .options = &options},
                   false);

    options = *first->options;
    options.kept_code = NULL;
    add_to_profile(self, &(struct load_target){.profile = first->profile, .options = &options},
                   true);
}

/* A filter on a field that was not recorded would silently drop every sample, or none. */
static struct error *check_filter(const struct perfdata *data, const struct filter *filter)
{
    u64 fields = data->header.events.sample_types;
    if (data->trace.buffers.count && filter->cpus.count &&
        data->trace.buffers.items->key.cpu == UNKNOWN_CPU)
        return error_create(
            ERROR_INPUT, data->source->name,
            "the trace has no CPU numbers, which --cpus needs; record without --per-thread");
    if (data->trace.buffers.count && filter_has_time(filter) && !data->trace.span.first)
        return error_create(
            ERROR_INPUT, data->source->name,
            "the trace has no timestamps, which --time needs; record without tsc=0");
    if (data->trace.buffers.count)
        return NULL;
    if (filter->cpus.count && !(fields & SAMPLE_CPU))
        return error_create(
            ERROR_INPUT, data->source->name,
            "the samples have no CPU numbers, which --cpus needs; record with --sample-cpu");
    if (filter_has_time(filter) && !(fields & SAMPLE_TIME))
        return error_create(ERROR_INPUT, data->source->name,
                            "the samples have no timestamps, which --time needs; record with -T");
    return NULL;
}

/*
 * These options change how branch stacks are counted. Anything else can be counted for all targets,
 * and left out when merging.
 */
static bool counts_branch_stacks(const struct load_plan *plan)
{
    return plan->branches.edges || plan->branches.chains || plan->frames.no_callers_from_branches;
}

/* The part of a plan that matters for a recording without branch stacks or a trace. */
static struct load_plan without_branches(struct load_plan plan)
{
    plan.branches.edges = plan.branches.traced_edges = plan.branches.chains = false;
    plan.events.calls = plan.events.prefers_branch_stacks = false;
    plan.branches.ranges = plan.frames.no_callers_from_branches = false;
    return plan;
}

static struct load_plan union_of_plans(const struct load_target *targets, size_t count)
{
    struct load_plan plan = targets->options->plan;
    for (size_t i = 1; !counts_branch_stacks(&plan) && i < count; i++) {
        struct load_plan more = without_branches(targets[i].options->plan);
        if (!targets[i].is_done)
            load_plan_add(&plan, &more);
    }
    return plan;
}

/* Whether merging these counts gives exactly what a separate load with `wanted` would. */
static bool can_serve(const struct counted *self, const struct load_options *wanted)
{
    const struct symbol_options *symbols = &self->options.symbols;
    const struct load_plan *counted = &self->options.plan;
    bool has_branch_stacks = false;
    vec_foreach (event, &self->data.header.events.list)
        has_branch_stacks |= (event->sample_type & SAMPLE_BRANCH_STACK) != 0;

    /* The search path and debuginfod are tried for a debug file only if DWARF is wanted. */
    bool searches_alike = symbols_want_dwarf(symbols) == symbols_want_dwarf(&wanted->symbols) ||
                          (!symbols->search.count && !symbols->debuginfod);
    if (self->trace.data || !searches_alike)
        return false;
    if (has_branch_stacks && (counts_branch_stacks(counted) || counts_branch_stacks(&wanted->plan)))
        return load_plan_equal(counted, &wanted->plan);
    struct load_plan needed = without_branches(wanted->plan);
    return load_plan_covers(counted, &needed);
}

/* If stacks were unwound with a wrong binary, counts them again, provided the input is seekable. */
static struct error *correct_stacks(struct perfdata *data, struct workers *workers,
                                    struct weigher *weigher)
{
    for (int recounts = 0; check_binaries(workers); recounts++) {
        if (!data->source->seekable || recounts == RECOUNT_LIMIT) {
            truncate_wrongly_unwound(workers);
            break;
        }
        struct error *error = schedule_recounting(data, workers, weigher);
        if (error)
            return error;
    }
    workers->symbolizer->env.has_all_samples = true;
    dwarf_preload_update(&workers->preload);
    repair_chains(workers);
    return NULL;
}

static struct error *count_and_merge(struct counted *self, struct symbolizer *symbolizer,
                                     struct load_target *targets, size_t count)
{
    const struct load_options *options = targets->options;
    struct perfdata *data = &self->data;
    struct workers *workers = &self->workers;
    self->options = *options;
    self->options.plan = union_of_plans(targets, count);
    workers_init(workers, &self->options, &data->header, symbolizer);
    weigher_init(&self->weigher, &data->header,
                 options_weigh_by_duration(options) ? NULL : options->weight);
    struct error *error = schedule_counting(data, workers, &self->weigher, &self->totals);
    if (!error)
        error = check_filter(data, &options->filter);
    if (!error)
        error = correct_stacks(data, workers, &self->weigher);
    if (!error && data->trace.buffers.count) {
        vec_push(&workers->aggregators, workers_create_aggregator(workers));
        (*vec_last(&workers->aggregators))->options = options;
        error = loaded_trace_decode(&self->trace, data, *vec_last(&workers->aggregators),
                                    workers->window, targets->profile);
    }
    for (size_t i = 1; !error && i < count; i++) {
        if (!targets[i].is_done && can_serve(self, targets[i].options)) {
            add_to_profile(self, &targets[i], false);
            targets[i].is_done = true;
        }
    }
    if (!error && options->of_trace && self->trace.counter.recorded.of[TRACE_INSTRUCTIONS])
        add_to_both_profiles(self, targets);
    else if (!error)
        add_to_profile(self, targets, true);
    loaded_trace_deinit(&self->trace);
    workers_deinit(workers);
    weigher_deinit(&self->weigher);
    vec_deinit(&self->totals);
    return error;
}

struct error *load_recording(struct load_target *targets, size_t count, struct container *container,
                             struct source *source)
{
    const struct load_options *options = targets->options;
    struct counted self = {0};
    struct symbolizer *symbolizer = symbolizer_create(&options->symbols);
    struct error *error = NULL;
    if (options->symbols.kallsyms)
        error = kernel_symbols_read_given(symbolizer->kernel_symbols, options->symbols.kallsyms);
    if (!error && options->symbols.debuginfod)
        error = debuginfod_check(symbolizer->debuginfod);
    if (!error && filter_needs_duration(&options->filter))
        error = source_make_seekable(source);
    if (!error)
        error = perfdata_open(&self.data, container, source);
    if (!error)
        error = count_and_merge(&self, symbolizer, targets, count);
    kept_code_take_symbolizer(options->kept_code, symbolizer);
    perfdata_close(&self.data);
    return error;
}
