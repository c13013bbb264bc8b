#include "load/perf/describe/missing_samples.h"

/* The kernel's sampling timer never fires more often than once in this many nanoseconds. */
#define SHORTEST_TIMER_PERIOD 10000

/* If less than this share of the possible CPU time is unsampled, little of it was kernel time. */
#define NEGLIGIBLE_KERNEL_SHARE 0.1

/* One of the recording's events, with what was counted of it. */
struct counted_event {
    const struct perf_event *attr;
    struct weight total;
    struct perf_event_stats stats;
};

static struct counted_event counted_event(const struct perfdata *data, const event_totals *totals,
                                          size_t index)
{
    struct counted_event event = {.attr = &data->header.events.list.items[index]};
    if (index < totals->count)
        event.total = totals->items[index];
    if (index < data->stats.events.count)
        event.stats = data->stats.events.items[index];
    return event;
}

/*
 * If the timer of a clock event cannot keep up, newer kernels add the skipped ticks to the next
 * sample's period, and also count them as lost samples. Returns how many of the event's lost
 * samples are included in periods in that way.
 */
static u64 ticks_within_periods(const struct counted_event *event)
{
    u64 period = perf_event_clock_period(event->attr), lost = event->stats.lost_samples;
    if (!perf_event_is_clock(event->attr) || !perf_event_counts_time(event->attr) || !period)
        return 0;
    u64 ticks = event->total.period / period;
    u64 included = ticks - MIN(ticks, event->total.samples);
    /* The last few ticks on each CPU have no next sample to be added to. */
    return included && lost - MIN(lost, included) <= ticks / 100 ? lost : MIN(lost, included);
}

static void count_lost_samples(struct input *input, const struct perfdata *data,
                               const event_totals *totals)
{
    const struct perf_record_stats *stats = &data->stats;
    struct missing_samples *missing = &input->missing;
    u64 lost = 0;
    for (size_t i = 0; i < data->header.events.list.count; i++) {
        struct counted_event event = counted_event(data, totals, i);
        const struct perf_event *attr = event.attr;
        u64 unaccounted = event.stats.lost_samples - ticks_within_periods(&event);
        lost = add_saturating(lost, unaccounted);
        if (!perf_event_is_clock(attr) || !event.total.samples || (attr->sample_type & SAMPLE_READ))
            continue;

        /* A full buffer leaves LOST records, so without any it was the timer that fell behind. */
        bool has_periods = attr->sample_type & SAMPLE_PERIOD;
        if (!has_periods && !stats->lost_in_buffers && unaccounted > missing->skipped_ticks) {
            missing->skipping_event = input_keep(input, attr->name);
            missing->skipped_ticks = unaccounted;
            missing->ticks = add_saturating(unaccounted, event.total.samples);
        }
        if (!(attr->flags & ATTR_FREQUENCY) && attr->period < SHORTEST_TIMER_PERIOD &&
            (event.stats.lost_samples > stats->lost_in_buffers ||
             (!has_periods && (attr->sample_type & SAMPLE_TIME))))
            missing->too_fast_event = input_keep(input, attr->name);
    }
    /* perf reports a full buffer twice: in LOST as it happens, and in LOST_SAMPLES at the end. */
    input->lost = add_saturating(MAX(stats->lost_in_buffers, lost), stats->lost_by_hardware);
}

static double throttled_share(const struct counted_event *event, u64 duration)
{
    const struct throttled_time *throttled = &event->stats.throttled;
    double stopped = (double)throttled->nanoseconds, whole;
    if (perf_event_counts_time(event->attr))
        whole = stopped + (double)event->total.period;
    else if (event->attr->flags & ATTR_FREQUENCY)
        whole = stopped +
                (double)event->total.samples * NS_PER_SECOND / (double)MAX(event->attr->period, 1);
    else /* the counters that ran at once are bounded by their number and by the threads */
        whole = (double)duration * MIN(throttled->counters, throttled->threads);
    return stopped > 0 ? stopped / MAX(whole, stopped) : 0;
}

static bool measures_cpu_time(const struct perf_event *event)
{
    return perf_event_is_clock(event) ||
           (event->type == EVENT_HARDWARE && (u32)event->config == HARDWARE_CYCLES);
}

/* The time from the first record that has a time to the last. */
static u64 recorded_span(const struct perf_record_stats *stats)
{
    u64 first = stats->first_time && stats->first_sideband_time
                    ? MIN(stats->first_time, stats->first_sideband_time)
                    : MAX(stats->first_time, stats->first_sideband_time);
    return MAX(stats->last_time, stats->last_sideband_time) - first;
}

/* Whether the samples of a clock account for nearly all the time that the threads could run. */
static bool accounts_for_all_time(const struct counted_event *event, const struct perfdata *data)
{
    u64 at_once = MAX(data->stats.threads, 1);
    if (data->header.cpus)
        at_once = MIN(at_once, data->header.cpus);
    double possible = (double)recorded_span(&data->stats) * (double)at_once;
    return perf_event_counts_time(event->attr) &&
           (double)event->total.period >= possible * (1 - NEGLIGIBLE_KERNEL_SHARE);
}

/*
 * Returns the first event that measures CPU time, or NULL if any such event samples the kernel too.
 */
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
    if (!first.attr || data->header.is_stat || data->stats.aux_bytes)
        return NULL;
    /* A clock's READ value includes kernel time, although no sample is taken in the kernel. */
    return (first.attr->sample_type & SAMPLE_READ) || !accounts_for_all_time(&first, data)
               ? first.attr->name
               : NULL;
}

void describe_missing_samples(struct input *input, const struct perfdata *data,
                              const event_totals *totals)
{
    struct missing_samples *missing = &input->missing;
    count_lost_samples(input, data, totals);
    input->throttles = data->stats.throttles;
    for (size_t i = 0; i < data->header.events.list.count; i++) {
        struct counted_event event = counted_event(data, totals, i);
        double share = throttled_share(&event, recorded_span(&data->stats));
        if (share > missing->throttled_share) {
            missing->throttled_share = share;
            missing->throttled_event = input_keep(input, event.attr->name);
        }
    }
    missing->is_unflushed = data->stats.is_unflushed;
    missing->user_only_event = input_keep(input, event_without_kernel(data, totals));
}
