#include "load/perf/shortfall.h"

/* The kernel's sampling timer never fires more often than once in this many nanoseconds. */
#define SHORTEST_TIMER_PERIOD 10000

/* With less than this much of the possible time unsampled, the kernel cannot have had much. */
#define NEGLIGIBLE_KERNEL_SHARE 0.1

/* One of the recording's events, with what was counted of it. */
struct counted_event {
    const struct perf_event *attr;
    struct weight total;
    struct perf_event_record_stats record_stats;
};

static struct counted_event counted_event(const struct perfdata *data, const event_totals *totals,
                                          size_t index)
{
    struct counted_event event = {.attr = &data->header.events.list.items[index]};
    if (index < totals->count)
        event.total = totals->items[index];
    if (index < data->record_stats.events.count)
        event.record_stats = data->record_stats.events.items[index];
    return event;
}

/*
 * Where the timer of a clock event cannot keep up, newer kernels add the ticks that it skipped to
 * the next sample's period. They count them as lost samples too. Returns how many of the event's
 * lost samples were made up for in that way.
 */
static u64 ticks_made_up_for(const struct counted_event *event)
{
    u64 period = perf_event_clock_period(event->attr), lost = event->record_stats.lost_samples;
    if (!perf_event_is_clock(event->attr) || !perf_event_counts_time(event->attr) || !period)
        return 0;
    u64 ticks = event->total.period / period;
    u64 made_up = ticks - MIN(ticks, event->total.samples);
    /* The last few ticks on each CPU have no next sample to be added to. */
    return made_up && lost - MIN(lost, made_up) <= ticks / 100 ? lost : MIN(lost, made_up);
}

static void count_losses(struct input *input, const struct perfdata *data,
                         const event_totals *totals)
{
    const struct perf_record_stats *record_stats = &data->record_stats;
    struct input_shortfall *shortfall = &input->shortfall;
    u64 lost = 0;
    for (size_t i = 0; i < data->header.events.list.count; i++) {
        struct counted_event event = counted_event(data, totals, i);
        const struct perf_event *attr = event.attr;
        u64 unweighed = event.record_stats.lost_samples - ticks_made_up_for(&event);
        lost = add_saturating(lost, unweighed);
        if (!perf_event_is_clock(attr) || !event.total.samples || (attr->sample_type & SAMPLE_READ))
            continue;

        /* A full buffer leaves LOST records, so without any it was the timer that fell behind. */
        bool has_periods = attr->sample_type & SAMPLE_PERIOD;
        if (!has_periods && !record_stats->lost_in_buffers &&
            unweighed > shortfall->skipped_ticks) {
            shortfall->skipping_event = input_keep(input, attr->name);
            shortfall->skipped_ticks = unweighed;
            shortfall->ticks = add_saturating(unweighed, event.total.samples);
        }
        if (!(attr->flags & ATTR_FREQUENCY) && attr->period < SHORTEST_TIMER_PERIOD &&
            (event.record_stats.lost_samples > record_stats->lost_in_buffers ||
             (!has_periods && (attr->sample_type & SAMPLE_TIME))))
            shortfall->too_fast_event = input_keep(input, attr->name);
    }
    /* perf reports a full buffer twice: as it happens, and in a closing sum. */
    input->lost =
        add_saturating(MAX(record_stats->lost_in_buffers, lost), record_stats->lost_by_hardware);
}

static double throttled_share(const struct counted_event *event, u64 duration)
{
    const struct throttled_time *throttled = &event->record_stats.throttled;
    double stopped = (double)throttled->nanoseconds, whole;
    if (perf_event_counts_time(event->attr))
        whole = stopped + (double)event->total.period;
    else if (event->attr->flags & ATTR_FREQUENCY)
        whole = stopped +
                (double)event->total.samples * NS_PER_SECOND / (double)MAX(event->attr->period, 1);
    else /* no more counters can have run at once than there were of them, or of threads */
        whole = (double)duration * MIN(throttled->counters, throttled->threads);
    return stopped > 0 ? stopped / MAX(whole, stopped) : 0;
}

static bool measures_cpu_time(const struct perf_event *event)
{
    return perf_event_is_clock(event) ||
           (event->type == EVENT_HARDWARE && (u32)event->config == HARDWARE_CYCLES);
}

/* From the first record that has a time to the last. */
static u64 recorded_span(const struct perf_record_stats *record_stats)
{
    u64 first = record_stats->first_time && record_stats->first_sideband_time
                    ? MIN(record_stats->first_time, record_stats->first_sideband_time)
                    : MAX(record_stats->first_time, record_stats->first_sideband_time);
    return MAX(record_stats->last_time, record_stats->last_sideband_time) - first;
}

/* Whether the samples of a clock account for nearly all the time that the threads could run. */
static bool fills_the_time(const struct counted_event *event, const struct perfdata *data)
{
    u64 at_once = MAX(data->record_stats.threads, 1);
    if (data->header.cpus)
        at_once = MIN(at_once, data->header.cpus);
    double possible = (double)recorded_span(&data->record_stats) * (double)at_once;
    return perf_event_counts_time(event->attr) &&
           (double)event->total.period >= possible * (1 - NEGLIGIBLE_KERNEL_SHARE);
}

/* The first event that measures CPU time, unless it or another samples the kernel too. */
static const char *event_without_kernel(const struct perfdata *data, const event_totals *totals)
{
    struct counted_event first = {0};
    for (size_t i = 0; i < data->header.events.list.count; i++) {
        struct counted_event event = counted_event(data, totals, i);
        if (!measures_cpu_time(event.attr))
            continue;
        if (!(event.attr->flags & ATTR_EXCLUDE_KERNEL))
            return NULL;
        first = first.attr ? first : event;
    }
    if (!first.attr || data->header.is_stat || data->record_stats.aux_bytes)
        return NULL;
    /* A read of a clock has the time in the kernel too, though no sample falls there. */
    return (first.attr->sample_type & SAMPLE_READ) || !fills_the_time(&first, data)
               ? first.attr->name
               : NULL;
}

void describe_shortfall(struct input *input, const struct perfdata *data,
                        const event_totals *totals)
{
    struct input_shortfall *shortfall = &input->shortfall;
    count_losses(input, data, totals);
    input->throttles = data->record_stats.throttles;
    for (size_t i = 0; i < data->header.events.list.count; i++) {
        struct counted_event event = counted_event(data, totals, i);
        double share = throttled_share(&event, recorded_span(&data->record_stats));
        if (share > shortfall->throttled_share) {
            shortfall->throttled_share = share;
            shortfall->throttled_event = input_keep(input, event.attr->name);
        }
    }
    shortfall->is_unflushed = data->record_stats.is_unflushed;
    shortfall->user_only_event = input_keep(input, event_without_kernel(data, totals));
}
