#include "exporters/perfetto/perfetto.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"
#include "exporters/perfetto/slices.h"

enum { DEFAULTS_PERF_SAMPLE = 12, SAMPLE_DEFAULTS_TIMEBASE = 1, TIMEBASE_NAME = 10 };
enum {
    SAMPLE_CPU_NUMBER = 1,
    SAMPLE_PID = 2,
    SAMPLE_THREAD_ID = 3,
    SAMPLE_CALLSTACK_ID = 4,
    SAMPLE_CPU_MODE = 5,
    SAMPLE_TIMEBASE_COUNT = 6,
};
enum { CPU_MODE_KERNEL = 1, CPU_MODE_USER = 2 };

struct placed_sample {
    u64 time;
    const struct timed_sample *sample;
    struct thread_ids ids;
};

struct cpu_count {
    u32 cpu;
    u64 count;
};

void perfetto_plan(struct load_plan *plan, size_t call_limit)
{
    tracks_plan(plan);
    plan->timeline.traced_calls = true;
    plan->traced_call_limit = call_limit;
}

char *perfetto_describe_cut(const struct profile *profile)
{
    if (!profile->inputs.items->trace.is_downsampled)
        return NULL;
    u64 count = 0, shortest = UINT64_MAX;
    vec_foreach (entry, &profile->timeline) {
        if (profile->events.items[entry->key.event].counts_calls) {
            count++;
            shortest = MIN(shortest, entry->weight.period);
        }
    }
    struct out text = {0};
    out_text(&text, "the trace has too many calls, so only the longest are kept: ");
    text_count(&text, count, "call");
    if (count) {
        out_text(&text, " of at least ");
        text_duration(&text, shortest);
    }
    char *note = mem_strdup(out_string(&text));
    out_deinit(&text);
    return note;
}

static bool is_sampled(const struct event *event)
{
    return !event->is_derived && !event->is_exact && event->kept.samples;
}

/* Returns false, and leaves the selection empty, if there is no such event. */
static bool select_sampled_event(struct selection *selection, const struct profile *profile,
                                 bool by_samples)
{
    for (u32 i = 0; i < profile->events.count; i++) {
        if (!is_sampled(&profile->events.items[i]) || event_marks_instants(profile, i))
            continue;
        char *position = mem_printf("%" PRIu32, i);
        struct error *error = selection_init(selection, profile, position, by_samples);
        free(position);
        if (!error)
            return true;
        error_destroy(error);
        selection_deinit(selection);
    }
    *selection = (struct selection){.events = NEW_ARRAY(bool, profile->events.count)};
    return false;
}

static void write_timebase(struct packet_writer *packets, const char *name)
{
    struct out *packet = &packets->packet;
    size_t defaults = field_begin(packet, PACKET_DEFAULTS);
    size_t sample = field_begin(packet, DEFAULTS_PERF_SAMPLE);
    size_t timebase = field_begin(packet, SAMPLE_DEFAULTS_TIMEBASE);
    field_text(packet, TIMEBASE_NAME, name);
    field_end(packet, timebase);
    field_end(packet, sample);
    field_end(packet, defaults);
    packet_send(packets);
}

static void write_sample(struct callstacks *callstacks, const struct placed_sample *placed,
                         const struct cpu_count *counter)
{
    const struct profile *profile = callstacks->profile;
    const struct row_key *key = &placed->sample->key;
    u32 leaf = profile_real_function(profile, profile->stacks.nodes.items[key->stack].value);
    struct out *packet = &callstacks->packets->packet;
    field_number(packet, PACKET_TIMESTAMP, placed->time);
    size_t start = field_begin(packet, PACKET_PERF_SAMPLE);
    field_number(packet, SAMPLE_CPU_NUMBER, counter->cpu);
    field_number(packet, SAMPLE_PID, placed->ids.pid);
    field_number(packet, SAMPLE_THREAD_ID, placed->ids.tid);
    field_number(packet, SAMPLE_CALLSTACK_ID, callstack_id(callstacks, key));
    field_number(packet, SAMPLE_CPU_MODE,
                 profile->functions.items[leaf].kind == CODE_KERNEL ? CPU_MODE_KERNEL
                                                                    : CPU_MODE_USER);
    field_number(packet, SAMPLE_TIMEBASE_COUNT, counter->count);
    field_end(packet, start);
    packet_send(callstacks->packets);
}

static void prefetch_group(const struct callstacks *callstacks, const struct placed_sample *group,
                           size_t count)
{
    struct row_key keys[ROW_GROUP_SIZE];
    for (size_t i = 0; i < count; i++)
        keys[i] = group[i].sample->key;
    callstacks_prefetch(callstacks, keys, count, false);
}

/* A sample has no weight, but the reading of its CPU's counter. So all threads' are put in order.
 */
static void write_samples(struct callstacks *callstacks, const struct tracks *tracks,
                          const struct selection *selection)
{
    VEC(struct placed_sample) samples = {0};
    vec_foreach (track, &tracks->list) {
        struct thread_ids ids = perfetto_thread_ids(tracks, track);
        vec_foreach (sample, &track->samples)
            vec_push(&samples, {sample->time, sample, ids});
    }
    vec_sort_by_leading_u64(&samples);

    TABLE(struct cpu_count) counters = {0};
    vec_foreach (placed, &samples) {
        size_t index = placed - samples.items;
        if (index % ROW_GROUP_SIZE == 0)
            prefetch_group(callstacks, placed, MIN(samples.count - index, ROW_GROUP_SIZE));
        i32 cpu =
            context_id(&tracks->profile->contexts.items[placed->sample->key.context], LABEL_CPU);
        struct cpu_count *counter = table_entry(&counters, &(u32){MAX(cpu, 0)});
        counter->count += selection_value(selection, placed->sample->weight);
        write_sample(callstacks, placed, counter);
    }
    table_deinit(&counters);
    vec_deinit(&samples);
}

void export_perfetto(struct out *out, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct selection other = {0};
    bool has_samples = true;
    if (!is_sampled(selection_event(selection))) {
        has_samples = select_sampled_event(&other, profile, selection->by_samples);
        selection = &other;
    }
    struct tracks tracks;
    tracks_init(&tracks, profile, selection->events);
    struct packet_writer packets;
    packet_writer_init(&packets, out);
    struct callstacks callstacks;
    callstacks_init(&callstacks, profile, &packets);

    if (has_samples)
        write_timebase(&packets, selection->name);
    char *note = perfetto_describe_cut(profile);
    if (note)
        perfetto_write_note(&packets, &tracks, note);
    perfetto_write_slices(&callstacks, &tracks);
    write_samples(&callstacks, &tracks, selection);

    free(note);
    callstacks_deinit(&callstacks);
    packet_writer_deinit(&packets);
    tracks_deinit(&tracks);
    selection_deinit(&other);
}
