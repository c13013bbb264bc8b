#include "load/perf/recording.h"

#include "load/perf/sampling.h"
#include "load/perf/scheduler.h"
#include "load/perf/shortfall.h"
#include "load/perf/stacks/check_binaries.h"
#include "load/perf/stacks/name_frames.h"
#include "load/perf/stacks/repair_chains.h"
#include "load/pt/trace.h"
#include "symbolize/kernel/kernel.h"
#include "symbolize/locate/debuginfod.h"

/* Each count can reach the callers of a binary that the last one corrected. */
#define RECOUNT_LIMIT 3

/* A recording that has been read and counted, but not yet named. */
struct counted {
    struct perfdata data;
    struct load_options options; /* that it was counted with */
    struct counting counting;
    event_totals totals;
    struct loaded_trace trace;
};

const struct input_format perf_data_format = {.name = "perf.data",
                                              .is_recording = true,
                                              .has_times = true,
                                              .has_addresses = true,
                                              .has_objects = true};

static const char *aux_name(enum aux_kind kind)
{
    static const char *const names[] = {
        [AUX_UNKNOWN] = "hardware",       [AUX_INTEL_PT] = "Intel PT",
        [AUX_INTEL_BTS] = "Intel BTS",    [AUX_CORESIGHT] = "CoreSight",
        [AUX_ARM_SPE] = "ARM SPE",        [AUX_S390_CPUMSF] = "s390 CPUMSF",
        [AUX_HISI_PTT] = "HiSilicon PTT",
    };
    return names[kind];
}

static const char *recorder_name(enum recorder recorder)
{
    static const char *const names[] = {[RECORDER_PERF] = "perf",
                                        [RECORDER_SIMPLEPERF] = "simpleperf",
                                        [RECORDER_HIPERF] = "hiperf"};
    return names[recorder];
}

static void describe_input(struct input *input, const struct perfdata *data)
{
    const struct perf_header *header = &data->header;
    const struct perf_record_stats *record_stats = &data->record_stats;
    bool in_directory = header->is_directory || data->container->named_directory;
    input->container = header->is_pipe ? "pipe" : in_directory ? "directory" : "file";
    input->compressed = record_stats->compressed;
    input->big_endian = header->swap != HOST_IS_BIG_ENDIAN;
    input->counts_only = header->is_stat;
    input->perf_version = input_keep(input, header->perf_version);
    input->command_line = input_keep(input, header->command_line);
    input->hostname = input_keep(input, header->hostname);
    input->os_release = input_keep(input, header->os_release);
    input->arch = input_keep(input, header->arch);
    input->cpu_model = input_keep(input, header->cpu_model);
    input->cpus = header->cpus;

    input->duration = record_stats->last_time - record_stats->first_time;
    u64 modified = data->source->modified;
    if (header->wall_offset)
        input->started = header->wall_offset + record_stats->first_time;
    else if (modified > input->duration)
        input->started = modified - input->duration;

    input->recorder = recorder_name(header->recorder);
    input->is_multiplexed = record_stats->has_scaled_weights;
    input->unknown_records = record_stats->unknown_records;
    input->unknown_features = header->unknown_features;
    input->has_timeless_totals = record_stats->has_made_up_times;
    input->maps_incomplete = record_stats->map_scan_timed_out;
    input->aux_bytes = record_stats->aux_bytes;
    input->aux_kind = record_stats->aux_bytes ? aux_name(header->aux_kind) : NULL;

    input->unlisted_corruption = data->corruption.unlisted;
    vec_foreach (corruption, &data->corruption.list) {
        char *cause =
            header->recorder != RECORDER_PERF && corruption->skipped && !corruption->stopped
                ? mem_printf("%s wrote a part of it that is not in perf's format", input->recorder)
                : mem_strdup(corruption->cause);
        vec_push(&input->corruption,
                 {input_keep(input, corruption->file), input_keep(input, cause), corruption->offset,
                  corruption->skipped, .stopped = corruption->stopped});
        free(cause);
    }
}

static const char *stack_kind(const struct perf_event *event)
{
    if (perf_event_has_stack_copy(event))
        return "dwarf";
    if (perf_event_has_lbr_stack(event))
        return "lbr";
    return (event->sample_type & SAMPLE_CALLCHAIN) || event->is_off_cpu ? "callchain" : "none";
}

/* Returns the profile's id for each of the recording's events. */
static u32 *add_events(struct profile *profile, const struct perf_header *header,
                       const event_totals *totals, const struct load_plan *plan)
{
    u32 *ids = NEW_ARRAY(u32, header->events.list.count);
    for (size_t i = 0; i < header->events.list.count; i++) {
        const struct perf_event *from = &header->events.list.items[i];
        ids[i] = profile_add_event(profile, from->name,
                                   perf_event_counts_time(from) ? UNIT_NANOSECONDS : UNIT_COUNT);
        struct event *event = &profile->events.items[ids[i]];
        struct weight total = i < totals->count ? totals->items[i] : (struct weight){0};
        event->counts_samples = true;
        event->stack_kind = stack_kind(from);
        event->frequency = from->flags & ATTR_FREQUENCY ? from->period : 0;
        event->fixed_period = from->flags & ATTR_FREQUENCY ? 0 : from->period;
        weight_add(&event->recorded, total);
        event->has_branch_stacks |= (from->sample_type & SAMPLE_BRANCH_STACK) != 0;
        if ((plan->events.prefers_branch_stacks) && event->has_branch_stacks && total.samples &&
            profile->preferred_event == NO_ID)
            profile->preferred_event = ids[i];
        vec_last(&profile->inputs)->samples += total.samples;
    }
    describe_sampling(vec_last(&profile->inputs), &header->events, ids);
    return ids;
}

/* From an aggregator's numbers to the profile's. */
struct translation {
    const u32 *locations;        /* by raw frame */
    u32 *stacks;                 /* by node */
    struct row_key *sample_keys; /* without their stacks */
};

static struct row_key translate(struct profile *profile, const struct translation *to,
                                struct aggregator_key key)
{
    struct row_key row = to->sample_keys[key.sample_key];
    row.stack = prefix_tree_child(&profile->stacks, to->stacks[key.stack.callers],
                                  to->locations[key.stack.leaf]);
    return row;
}

/* As in counting, each stage is done for a whole group, so that its waits for memory overlap. */
static void merge_rows(struct profile *profile, const struct translation *to,
                       const struct aggregator_row *rows, size_t count)
{
    struct row translated[ROW_GROUP_SIZE];
    for (size_t i = 0; i < count; i++)
        prefix_tree_prefetch(&profile->stacks, to->stacks[rows[i].key.stack.callers],
                             to->locations[rows[i].key.stack.leaf]);
    for (size_t i = 0; i < count; i++)
        translated[i] = (struct row){translate(profile, to, rows[i].key), rows[i].weight};
    profile_add_rows(profile, translated, count);
}

static void merge_aggregator(struct profile *profile, struct aggregator *aggregator,
                             const u32 *locations, struct row_key *sample_keys,
                             const struct load_plan *plan)
{
    const struct prefix_tree *tree = &aggregator->builder.tree;
    struct translation to = {locations, NEW_ARRAY(u32, tree->nodes.count), sample_keys};
    if (!profile->rows
             .count) { /* most of what the first aggregator has is new, and the rest add less */
        table_reserve(&profile->rows, aggregator->rows.count);
        vec_reserve(&profile->stacks.nodes, 2 * (tree->nodes.count + aggregator->rows.count));
    }
    for (size_t i = 1; i < tree->nodes.count; i++) {
        u32 parent = to.stacks[tree->nodes.items[i].parent],
            location = locations[tree->nodes.items[i].value];
        to.stacks[i] =
            location == NO_ID ? parent : prefix_tree_child(&profile->stacks, parent, location);
    }

    for (size_t first = 0; first < aggregator->rows.count; first += ROW_GROUP_SIZE)
        merge_rows(profile, &to, &aggregator->rows.items[first],
                   MIN(aggregator->rows.count - first, ROW_GROUP_SIZE));
    for (size_t i = 0; plan->timeline.order && i < aggregator->timeline.count; i++) {
        __auto_type sample = &aggregator->timeline.items[i];
        vec_push(&profile->timeline, {sample->stamp.time,
                                      sample->stamp.position,
                                      translate(profile, &to, sample->key),
                                      {1, sample->period}});
    }
    branch_aggregator_merge(&aggregator->branches, profile, locations, sample_keys);
    free(to.stacks);
}

/* The last merge frees each aggregator as soon as it is done with it. */
static void merge(struct counted *self, const struct load_target *target, bool is_last)
{
    struct profile *profile = target->profile;
    const struct perfdata *data = &self->data;
    const struct container *container = data->container;
    aggregator_list *aggregators = &self->counting.idle;
    const struct load_plan *plan = &target->options->plan;
    const char *name = container->named_directory ? container->directory : data->source->name;
    struct input *input = profile_add_input(profile, name, &perf_data_format);
    describe_input(input, data);
    declare_sample_labels(profile, data);
    describe_shortfall(input, data, &self->totals);
    input->is_outside_time = self->options.filter.run.first &&
                             (data->record_stats.last_time < self->counting.window.start ||
                              data->record_stats.first_time >= self->counting.window.end);
    input->origin = MAX(data->record_stats.first_time, self->counting.window.start);
    u32 *events = add_events(profile, &data->header, &self->totals, plan);

    struct load_options naming = *target->options;
    if (self->trace.data && !plan->frames.traced_addresses)
        naming.plan.frames.sampled_addresses = naming.plan.frames.instructions = false;
    u32 **locations = name_raw_frames(profile, aggregators, &naming);
    for (size_t i = 0; i < aggregators->count; i++) {
        struct aggregator *aggregator = aggregators->items[i];
        struct row_key *sample_keys =
            sample_keys_merge(&aggregator->sample_keys, profile, events, plan);
        if (aggregator == self->trace.counter.aggregator)
            loaded_trace_merge(&self->trace, profile, locations[i], sample_keys);
        else
            merge_aggregator(profile, aggregator, locations[i], sample_keys, plan);
        if (is_last)
            aggregator_destroy(aggregator);
        free(sample_keys);
        free(locations[i]);
    }
    if (is_last)
        aggregators->count = 0;
    free(locations);
    free(events);
}

/* A filter on something that was not recorded would drop every sample, or none, without a word. */
static struct error *check_filter(const struct perfdata *data, const struct filter *filter)
{
    u64 fields = data->header.events.sample_types;
    if (data->trace.buffers.count && filter->cpus.count &&
        data->trace.buffers.items->key.cpu == UNKNOWN_CPU)
        return error_create(ERROR_INPUT, data->source->name,
                            "its trace does not say which CPU it is from, as --cpus needs; record "
                            "without --per-thread");
    if (data->trace.buffers.count && filter_has_time(filter) && !data->trace.span.first)
        return error_create(ERROR_INPUT, data->source->name,
                            "its trace has no times, as --time needs; record without tsc=0");
    if (data->trace.buffers.count)
        return NULL;
    if (filter->cpus.count && !(fields & SAMPLE_CPU))
        return error_create(ERROR_INPUT, data->source->name,
                            "its samples do not say which CPU they are from, as --cpus needs; "
                            "record with --sample-cpu");
    if (filter_has_time(filter) && !(fields & SAMPLE_TIME))
        return error_create(ERROR_INPUT, data->source->name,
                            "its samples have no times, as --time needs; record with -T");
    return NULL;
}

/* These change how branch stacks are counted. Anything else can be counted and then left out. */
static bool counts_branch_stacks(const struct load_plan *plan)
{
    return plan->branches.edges || plan->branches.chains || plan->frames.no_callers_from_branches;
}

/* The part of a plan that matters for a recording without branch stacks or a trace. */
static struct load_plan without_branches(struct load_plan plan)
{
    plan.branches.edges = plan.branches.traced_edges = plan.branches.chains = false;
    plan.events.calls = plan.events.prefers_branch_stacks = false;
    plan.frames.no_callers_from_branches = false;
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

/* Whether merging this count gives just what a count of its own would. */
static bool can_serve(const struct counted *self, const struct load_options *wanted)
{
    const struct symbol_options *symbols = &self->options.symbols;
    const struct load_plan *counted = &self->options.plan;
    bool has_branch_stacks = false;
    vec_foreach (event, &self->data.header.events.list)
        has_branch_stacks |= (event->sample_type & SAMPLE_BRANCH_STACK) != 0;

    /* Only those who want DWARF go as far as these two places for a debug file. */
    bool searches_alike = symbols_want_dwarf(symbols) == symbols_want_dwarf(&wanted->symbols) ||
                          (!symbols->search.count && !symbols->debuginfod);
    if (self->trace.data || !searches_alike)
        return false;
    if (has_branch_stacks && (counts_branch_stacks(counted) || counts_branch_stacks(&wanted->plan)))
        return load_plan_equal(counted, &wanted->plan);
    struct load_plan needed = without_branches(wanted->plan);
    return load_plan_covers(counted, &needed);
}

/* Stacks that were unwound by a wrong binary are counted again, if the input can be read again. */
static struct error *settle_stacks(struct perfdata *data, struct counting *counting)
{
    for (int recounts = 0; check_binaries(counting); recounts++) {
        if (!data->source->seekable || recounts == RECOUNT_LIMIT) {
            cut_wrongly_unwound(counting);
            break;
        }
        struct error *error = schedule_recounting(data, counting);
        if (error)
            return error;
    }
    counting->symbolizer->env.has_all_samples = true;
    repair_chains(counting);
    return NULL;
}

static struct error *count_and_merge(struct counted *self, struct symbolizer *symbolizer,
                                     struct load_target *targets, size_t count)
{
    const struct load_options *options = targets->options;
    struct perfdata *data = &self->data;
    struct counting *counting = &self->counting;
    self->options = *options;
    self->options.plan = union_of_plans(targets, count);
    counting_init(counting, &self->options, &data->header, symbolizer);
    struct error *error = schedule_counting(data, counting, &self->totals);
    if (!error)
        error = check_filter(data, &options->filter);
    if (!error)
        error = settle_stacks(data, counting);
    if (!error && data->trace.buffers.count) {
        vec_push(&counting->idle, aggregator_create(options, &data->header, symbolizer));
        error =
            loaded_trace_decode(&self->trace, data, *vec_last(&counting->idle), counting->window);
    }
    for (size_t i = 1; !error && i < count; i++) {
        if (!targets[i].is_done && can_serve(self, targets[i].options)) {
            merge(self, &targets[i], false);
            targets[i].is_done = true;
        }
    }
    if (!error)
        merge(self, targets, true);
    loaded_trace_deinit(&self->trace);
    counting_deinit(counting);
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
    symbolizer_destroy(symbolizer);
    perfdata_close(&self.data);
    return error;
}
