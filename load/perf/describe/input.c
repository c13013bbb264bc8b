#include "load/perf/describe/input.h"

#include "load/perf/describe/sampling.h"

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

void describe_input(struct input *input, const struct perfdata *data)
{
    const struct perf_header *header = &data->header;
    const struct perf_record_stats *stats = &data->stats;
    bool in_directory = header->is_directory || data->container->named_directory;
    input->container = header->is_pipe ? "pipe" : in_directory ? "directory" : "file";
    input->compressed = stats->compressed;
    input->big_endian = header->swap != HOST_IS_BIG_ENDIAN;
    input->counts_only = header->is_stat;
    input->perf_version = input_keep(input, header->perf_version);
    input->command_line = input_keep(input, header->command_line);
    input->hostname = input_keep(input, header->hostname);
    input->os_release = input_keep(input, header->os_release);
    input->arch = input_keep(input, header->arch);
    input->cpu_model = input_keep(input, header->cpu_model);
    input->cpus = header->cpus;

    input->duration = perf_record_stats_end(stats) - perf_record_stats_start(stats);
    u64 modified = data->source->modified;
    if (header->wall_offset)
        input->started = header->wall_offset + perf_record_stats_start(stats);
    else if (modified > input->duration)
        input->started = modified - input->duration;

    input->recorder = recorder_name(header->recorder);
    input->is_multiplexed = stats->has_scaled_weights;
    input->unknown_records = stats->unknown_records;
    input->unknown_features = header->unknown_features;
    input->has_timeless_totals = stats->has_off_cpu_totals;
    input->maps_incomplete = stats->map_scan_timed_out;
    input->aux_bytes = stats->aux_bytes;
    input->aux_kind = stats->aux_bytes ? aux_name(header->aux_kind) : NULL;

    input->unlisted_corruption = data->corruption.unlisted;
    vec_foreach (corruption, &data->corruption.list) {
        char *cause =
            header->recorder != RECORDER_PERF && corruption->skipped && !corruption->stopped
                ? mem_printf("%s wrote part of the file in a format that is not perf's",
                             input->recorder)
                : mem_strdup(corruption->cause);
        vec_push(&input->corruption, {.file = input_keep(input, corruption->file),
                                      .cause = input_keep(input, cause),
                                      .offset = corruption->offset,
                                      .skipped = corruption->skipped,
                                      .stopped = corruption->stopped});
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

static bool is_entry(const struct derivation *derivation, u32 event)
{
    const struct event_role *role = derivation_role(derivation, event);
    return role && role->kind == THREAD_ENTRY;
}

/* An event that --weight does not apply to keeps its periods, but cannot be selected. */
static void explain_unweighed(struct profile *profile, struct event *event, u32 index,
                              struct weigher *weigher, const struct derivation *derivation)
{
    char *problem = weigher->key                ? weigher_explain(weigher, index)
                    : derivation->has_durations ? explain_no_durations(derivation->header, index)
                                                : NULL;
    event->weight_problem = profile_intern(profile, problem);
    free(problem);
}

u32 *describe_events(struct profile *profile, const struct perf_header *header,
                     const event_totals *totals, const struct load_plan *plan,
                     struct weigher *weigher, const struct derivation *derivation)
{
    u32 *ids = NEW_ARRAY(u32, header->events.list.count);
    for (size_t i = 0; i < header->events.list.count; i++) {
        const struct perf_event *from = &header->events.list.items[i];
        const char *weighed_unit =
            is_entry(derivation, i) ? UNIT_NANOSECONDS : weigher_unit(weigher, i);
        const char *own_unit = perf_event_counts_time(from) ? UNIT_NANOSECONDS : UNIT_COUNT;
        ids[i] = profile_add_event(profile, from->name, weighed_unit ? weighed_unit : own_unit);
        struct event *event = &profile->events.items[ids[i]];
        struct weight total = i < totals->count ? totals->items[i] : (struct weight){0};
        event->counts_samples = true;
        event->stack_kind = stack_kind(from);
        event->frequency = from->flags & ATTR_FREQUENCY ? from->period : 0;
        event->fixed_period = from->flags & ATTR_FREQUENCY ? 0 : from->period;
        if (!is_entry(derivation, i)) /* whose total comes from its durations */
            weight_add(&event->recorded, total);
        if (!weighed_unit)
            explain_unweighed(profile, event, i, weigher, derivation);
        event->has_branch_stacks |= (from->sample_type & SAMPLE_BRANCH_STACK) != 0;
        bool is_preferred =
            weighed_unit || (plan->events.prefers_branch_stacks && event->has_branch_stacks);
        if (is_preferred && total.samples && profile->preferred_event == NO_ID)
            profile->preferred_event = ids[i];
        vec_last(&profile->inputs)->samples += total.samples;
    }
    /* If --weight applies to no event, the error should be about one that has fields. */
    for (u32 i = 0; (weigher->key || derivation->has_durations) &&
                    i < MIN(totals->count, header->events.list.count);
         i++) {
        if (profile->preferred_event == NO_ID && totals->items[i].samples &&
            perf_header_tracepoint(header, i))
            profile->preferred_event = ids[i];
    }
    vec_last(&profile->inputs)->negative_weights = weigher->negative_values;
    describe_sampling(vec_last(&profile->inputs), &header->events, ids);
    return ids;
}
