#include "parser/perfdata/multiplexing.h"

/* A thread's counters are not all read at once, so their times never add up exactly. */
#define SMALLEST_SCALE_BY_THREAD 1.02

/* In place of a tid, for the sum over an event's threads. */
#define ALL_THREADS INT32_MIN

struct range {
    u64 low, high;
};

struct counter_times {
    struct counter_key key;
    u32 event;
    i32 tid;
    bool has_several_threads;
    u64 reads;
    struct range enabled, running;
};

struct thread_times {
    struct thread_key {
        u32 event;
        i32 tid;
    } key;
    struct range enabled;
    u64 running;
    u64 reads, counters; /* both 0 if the times come from READ records */
    double scale;
};

void multiplexing_deinit(struct multiplexing *self)
{
    table_deinit(&self->counters);
    table_deinit(&self->threads);
}

bool multiplexing_needs_prescan(const struct perf_events *events)
{
    bool has_times = false, has_hardware = false;
    vec_foreach (event, &events->list) {
        has_times |= read_format_has_times(event->read_format);
        has_hardware |= event->type != EVENT_SOFTWARE && event->type != EVENT_TRACEPOINT;
    }
    return has_times && has_hardware;
}

static void widen(struct range *range, struct range more, bool is_first)
{
    range->low = is_first ? more.low : MIN(range->low, more.low);
    range->high = MAX(range->high, more.high);
}

void multiplexing_add_sample(struct multiplexing *self, const struct perf_events *events,
                             const struct perf_sample *sample, const struct group_read *read)
{
    struct counter_key key = counter_key_of(events, sample, read);
    struct counter_times *counter = table_entry(&self->counters, &key);
    bool is_first = !counter->reads++;
    counter->has_several_threads |= !is_first && counter->tid != sample->tid;
    counter->event = sample->event;
    counter->tid = sample->tid;
    widen(&counter->enabled, (struct range){read->time_enabled, read->time_enabled}, is_first);
    widen(&counter->running, (struct range){read->time_running, read->time_running}, is_first);
}

void multiplexing_add_final_read(struct multiplexing *self, u32 event, i32 tid,
                                 const struct group_read *read)
{
    struct thread_times *thread = table_entry(&self->threads, &(struct thread_key){event, tid});
    thread->enabled.high = MAX(thread->enabled.high, read->time_enabled);
    thread->running = add_saturating(thread->running, read->time_running);
}

/* Whether a counter may be one of several that follow a thread, each on its own CPU. */
static bool may_share_thread(const struct perf_events *events, u32 event, u64 id)
{
    const struct perf_event_id *known = perf_events_find(events, id);
    if (known && known->is_indexed && (known->cpu == UNKNOWN_CPU || known->tid == UNKNOWN_TASK))
        return false;
    return events->list.items[event].id_count > 1;
}

static void set_scale(struct thread_times *thread)
{
    double enabled = (double)(thread->enabled.high - thread->enabled.low);
    double running = (double)thread->running;
    /* Between N reads lie N - 1 intervals, so each counter has one fewer than it has reads. */
    if (thread->reads > thread->counters) {
        enabled /= (double)(thread->reads - 1);
        running /= (double)(thread->reads - thread->counters);
    }
    thread->scale =
        running > 0 && enabled > running * SMALLEST_SCALE_BY_THREAD ? enabled / running : 1;
}

/* Only a child task writes a READ record, so the other threads get the children's average. */
static void add_up_final_reads(struct multiplexing *self)
{
    for (size_t i = 0, count = self->threads.count; i < count; i++) {
        struct thread_times one = self->threads.items[i];
        struct thread_times *all =
            table_entry(&self->threads, &(struct thread_key){one.key.event, ALL_THREADS});
        all->enabled.high = add_saturating(all->enabled.high, one.enabled.high);
        all->running = add_saturating(all->running, one.running);
    }
}

void multiplexing_finish(struct multiplexing *self, const struct perf_events *events)
{
    add_up_final_reads(self);
    vec_foreach (counter, &self->counters) {
        if (counter->has_several_threads ||
            !may_share_thread(events, counter->event, counter->key.id))
            continue;
        struct thread_times *thread =
            table_entry(&self->threads, &(struct thread_key){counter->event, counter->tid});
        widen(&thread->enabled, counter->enabled, !thread->counters++);
        thread->running =
            add_saturating(thread->running, counter->running.high - counter->running.low);
        thread->reads += counter->reads;
    }
    vec_foreach (thread, &self->threads)
        set_scale(thread);
}

static double scale_by_thread(const struct multiplexing *self, const struct perf_sample *sample)
{
    u32 found = table_find(&self->threads, &(struct thread_key){sample->event, sample->tid});
    if (found == NO_ID)
        found = table_find(&self->threads, &(struct thread_key){sample->event, ALL_THREADS});
    return found == NO_ID ? 1 : self->threads.items[found].scale;
}

double multiplexing_scale(const struct multiplexing *self, const struct perf_events *events,
                          const struct perf_sample *sample, const struct group_read *now,
                          const struct group_read *before)
{
    if (!now)
        return scale_by_thread(self, sample);
    if (!now->time_enabled)
        return 1;
    struct counter_key key = counter_key_of(events, sample, now);
    u32 found = table_find(&self->counters, &key);
    bool has_several_threads = found != NO_ID && self->counters.items[found].has_several_threads;
    if (!has_several_threads && may_share_thread(events, sample->event, key.id))
        return scale_by_thread(self, sample);

    u64 enabled_before = before ? before->time_enabled : 0;
    u64 running_before = before ? before->time_running : 0;
    if (now->time_enabled <= enabled_before || now->time_running <= running_before)
        return 1;
    return MAX(1, (double)(now->time_enabled - enabled_before) /
                      (double)(now->time_running - running_before));
}
