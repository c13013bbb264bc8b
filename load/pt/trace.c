#include "load/pt/trace.h"

#include "base/text.h"
#include "load/pt/count/merge.h"

static const struct trace_event_facts {
    const char *name, *unit;
    bool is_timing;
} event_facts[TRACE_EVENTS] = {
    [TRACE_INSTRUCTIONS] = {"instructions", UNIT_COUNT, false},
    [TRACE_BRANCHES] = {"branches", UNIT_COUNT, false},
    [TRACE_TIME] = {"time", UNIT_NANOSECONDS, true},
    [TRACE_CYCLES] = {"cycles", UNIT_COUNT, true},
    [TRACE_CALLS] = {"calls", UNIT_COUNT, false},
};

#define NO_POSITION UINT64_MAX

/* --event takes a name, or the position of an event in the profile. */
static u64 event_position(const char *wanted)
{
    char *end;
    u64 position = strtoull(wanted, &end, 10);
    return *end ? NO_POSITION : position;
}

/* Whether an event gets rows. If its position in the profile is not known, that is NO_POSITION. */
static bool is_wanted(const struct load_options *options, const struct profile *profile,
                      enum trace_event event, u64 position)
{
    u32 preferred = profile->preferred_event;
    const char *name = event_facts[event].name;
    bool is_default =
        position != NO_POSITION ? position == preferred
        : preferred == NO_ID
            ? event == TRACE_INSTRUCTIONS
            : text_equal(name, profile_text(profile, profile->events.items[preferred].key.name));
    bool is_named = false;
    vec_foreach (wanted, &options->events) {
        u64 named = event_position(*wanted);
        is_named |= text_equal(*wanted, name) ||
                    (named != NO_POSITION && (position == NO_POSITION || position == named));
    }
    return is_default || is_named || options->plan.events.all ||
           (event == TRACE_CALLS && options->plan.events.calls);
}

/* Instructions are always counted, since the other events are divided among them. */
static struct trace_event_list events_to_count(const struct load_options *options,
                                               const struct profile *profile)
{
    struct trace_event_list events = {0};
    for (enum trace_event event = 0; event < TRACE_EVENTS; event++) {
        if (event == TRACE_INSTRUCTIONS || is_wanted(options, profile, event, NO_POSITION))
            events.items[events.count++] = event;
    }
    return events;
}

static bool needs_time_per_step(const struct load_options *options, struct trace_event_list events)
{
    bool asks = options->sink || filter_has_time(&options->filter) || options->plan.timeline.order;
    for (size_t i = 0; i < events.count; i++)
        asks |= event_facts[events.items[i]].is_timing;
    return asks;
}

/*
 * Whole functions are too coarse for source lines, which differ within an inlined function. They
 * are also too coarse for time, which is distributed and cut into windows step by step.
 */
static enum trace_granularity granularity_for(const struct load_options *options,
                                              bool times_each_step)
{
    const struct load_plan *plan = options->of_trace ? &options->of_trace->plan : &options->plan;
    if (options->sink ? options->sink->instruction != NULL
                      : plan->frames.traced_addresses || plan->branches.traced_edges)
        return BY_INSTRUCTION;
    return options->symbols.lines || times_each_step ? BY_BLOCK_WITH_DWARF : BY_FUNCTION;
}

static void replay_for(struct loaded_trace *self, const struct step_consumer *consumer)
{
    struct perf_trace *trace = &self->data->trace;
    struct replay *replay = replay_create(trace, &self->image.callbacks, self->options);
    for (u32 i = 0; trace->is_snapshot && i < trace->buffers.count; i++)
        timeslices_mark_gap(&self->image.timeslices, i, 0, MAX(replay_start_time(replay, i), 1));
    traced_threads_init(&self->threads, trace, &self->image.timeslices, consumer);
    self->totals = replay_run(replay, &(struct replay_sink){&self->threads, traced_threads_deliver,
                                                            &consumer->summary_options});
    traced_threads_finish(&self->threads);
    replay_destroy(replay);
    mem_release_holes();
}

static void list_packets_of(struct loaded_trace *self)
{
    struct gap_total corruption = {.key.cause = CAUSE_BAD_PACKET};
    self->totals.failure = list_packets(&self->data->trace, self->options->sink, &corruption);
    if (corruption.count)
        *table_entry(&self->threads.gaps, &corruption.key) = corruption;
}

struct error *loaded_trace_decode(struct loaded_trace *self, struct perfdata *data,
                                  struct aggregator *aggregator, struct time_window window,
                                  const struct profile *profile)
{
    const struct load_options *options = aggregator->options;
    const struct trace_sink *sink = options->sink;
    *self = (struct loaded_trace){.data = data, .options = options};
    struct trace_event_list events = events_to_count(options, profile);
    data->trace.settings.times_each_step = needs_time_per_step(options, events);
    trace_image_init(&self->image, &data->trace, aggregator->builder.raw_frames.symbolizer,
                     granularity_for(options, data->trace.settings.times_each_step));
    trace_counter_init(&self->counter, aggregator, &self->image, window, events);
    trace_listing_init(&self->listing, options, &self->image, window);

    if (sink && sink->packet)
        list_packets_of(self);
    else if (data->trace.refusal)
        self->refusal = data->trace.refusal;
    else if (!x86_is_known())
        self->refusal = "this perfconv was built without Zydis, which it needs to decode x86 "
                        "instructions; install libzydis-dev and build perfconv again";
    else
        replay_for(self, sink ? &self->listing.consumer : &self->counter.consumer);
    return self->totals.failure
               ? error_from_errno(data->source->name, "read its trace", self->totals.failure)
               : NULL;
}

void loaded_trace_deinit(struct loaded_trace *self)
{
    if (!self->data)
        return;
    trace_listing_deinit(&self->listing);
    trace_counter_deinit(&self->counter);
    traced_threads_deinit(&self->threads);
    trace_image_deinit(&self->image);
}

static void add_events(struct loaded_trace *self, struct profile *profile,
                       struct trace_translation *to)
{
    for (enum trace_event i = 0; i < TRACE_EVENTS; i++) {
        const struct trace_event_facts *facts = &event_facts[i];
        u64 total = self->counter.recorded.of[i];
        to->events[i] = NO_ID;
        if (facts->is_timing && !total)
            continue;
        to->events[i] = profile_add_event(profile, facts->name, facts->unit);
        struct event *event = &profile->events.items[to->events[i]];
        event->is_exact = event->is_exact || !event->recorded.period;
        event->counts_samples |= !facts->is_timing;
        event->counts_calls = i == TRACE_CALLS;
        event->stack_kind = "trace";
        event->has_branch_stacks |= to->has_edges && i <= TRACE_BRANCHES;
        weight_add(&event->recorded, (struct weight){facts->is_timing ? 0 : total, total});
        if (i == TRACE_INSTRUCTIONS && profile->preferred_event == NO_ID)
            profile->preferred_event = to->events[i];
        to->wanted[i] = is_wanted(self->options, profile, i, to->events[i]);
    }
}

static int compare_gaps(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct trace_gap *x = a, *y = b;
    int order = COMPARE(y->bytes, x->bytes);
    order = order ? order : COMPARE(y->count, x->count);
    order = order ? order : COMPARE(x->cause, y->cause);
    return order ? order : strcmp(x->object ? x->object : "", y->object ? y->object : "");
}

/* Merges gaps by path, since one file can be several objects. JIT code has one for each process. */
static void add_gap(struct input *input, const struct object *object, struct trace_gap gap)
{
    gap.object = object ? object->path : NULL;
    vec_foreach (known, &input->trace.gaps) {
        if (known->cause == gap.cause &&
            text_equal(known->object ? known->object : "", object ? object->path : "")) {
            known->count += gap.count;
            known->bytes += gap.bytes;
            return;
        }
    }
    gap.object = input_keep(input, gap.object);
    vec_push(&input->trace.gaps, gap);
}

static void add_corruption(struct loaded_trace *self, struct input *input,
                           const struct gap_total *bad)
{
    char *buffer = trace_buffer_name(&self->data->trace.buffers.items[bad->first_buffer]);
    const char *cause =
        bad->count > 1 ? arena_printf(&input->arena,
                                      "the trace has %" PRIu64
                                      " corrupt packets, the first of them in the buffer of %s",
                                      bad->count, buffer)
                       : arena_printf(&input->arena,
                                      "the trace has a corrupt packet in the buffer of %s", buffer);
    vec_push(&input->corruption,
             {input->name, cause, bad->first_offset, .skipped = MAX(bad->bytes, 1)});
    free(buffer);
}

static void summarize_trace(struct loaded_trace *self, struct input *input)
{
    input->trace = (struct input_trace){
        .is_present = true,
        .refusal = self->refusal,
        .instructions = self->counter.recorded.of[TRACE_INSTRUCTIONS] + self->listing.instructions,
        .segments = self->totals.segments,
        .broken_segments = MIN(self->threads.broken_segments, self->totals.segments),
        .ambiguous_unwinds = self->threads.ambiguous,
        .uncertain_regions = self->totals.uncertain_regions,
        .guesses_threads =
            self->threads.abrupt_switches ||
            (self->threads.trace && !self->data->trace.span.first &&
             timeslices_share_buffers(&self->image.timeslices, self->data->trace.buffers.count)),
        .is_downsampled =
            self->counter.timeline.is_thinned || call_log_is_over_limit(&self->counter.calls),
    };
    vec_foreach (gap, &self->threads.gaps) {
        add_gap(input, gap->key.object,
                (struct trace_gap){gap->key.cause, NULL, gap->count, gap->bytes});
        if (gap->key.cause == CAUSE_BAD_PACKET)
            add_corruption(self, input, gap);
    }
    vec_foreach (missing, &self->image.missing)
        add_gap(input, missing->key.object, (struct trace_gap){.cause = missing->cause});
    vec_sort(&input->trace.gaps, compare_gaps, NULL);
}

void loaded_trace_merge(struct loaded_trace *self, const struct load_target *target,
                        const u32 *locations, struct row_key *sample_keys)
{
    struct profile *profile = target->profile;
    const struct load_options *options = target->options;
    struct input *input = vec_last(&profile->inputs);
    summarize_trace(self, input);
    const struct trace_profile *of_trace = options->of_trace;
    bool is_of_instructions = of_trace && profile == &of_trace->profile;
    if (is_of_instructions) {
        input->trace.lacks_times = trace_counter_is_over_limit(&self->counter);
        input->trace.lacks_callers = self->counter.tree.entry_count > of_trace->stack_limit;
    }
    struct trace_translation to = {
        .locations = locations,
        .sample_keys = sample_keys,
        .has_timeline = options->plan.timeline.order && !input->trace.lacks_times &&
                        !input->trace.lacks_callers,
        .has_edges = options->plan.branches.traced_edges,
        .has_compact_rows = options->allows_compact_rows,
        .drops_callers = input->trace.lacks_callers,
        .keeps_counts = is_of_instructions,
    };
    add_events(self, profile, &to);
    trace_counter_merge(&self->counter, profile, &to);
}
