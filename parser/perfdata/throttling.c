#include "parser/perfdata/throttling.h"

/* The slowest scheduler tick that Linux is usually built with, at 100 Hz. */
#define LONGEST_TICK (NS_PER_SECOND / 100)

struct throttled_counter {
    u64 stream_id;
    u64 open_since; /* the time of the first record of an unfinished pair, or 0 */
};

struct throttled_thread {
    u32 event;
    i32 tid;
};

void throttling_deinit(struct throttling *self)
{
    table_deinit(&self->counters);
    table_deinit(&self->threads);
}

static bool follows_thread(const struct perf_events *events, const struct perf_event *event, u64 id)
{
    const struct perf_event_id *known = perf_events_find(events, id);
    return known && known->is_indexed ? known->tid != UNKNOWN_TASK : event->id_count > 1;
}

void throttling_add(struct throttling *self, const struct perf_events *events,
                    struct raw_record *record, const struct trailer *trailer,
                    struct throttled_time *time)
{
    const struct perf_event *event = &events->list.items[trailer->event];
    u64 now = cursor_u64(&record->body), id = cursor_u64(&record->body);
    u64 stream_id = cursor_u64(&record->body);

    size_t counters = self->counters.count, threads = self->threads.count;
    struct throttled_counter *counter = table_entry(&self->counters, &stream_id);
    table_intern(&self->threads, &(struct throttled_thread){trailer->event, trailer->tid});
    time->counters += self->counters.count - counters;
    time->threads += self->threads.count - threads;

    bool is_backward = event->flags & ATTR_WRITE_BACKWARD;
    if (record->type == (is_backward ? RECORD_UNTHROTTLE : RECORD_THROTTLE)) {
        counter->open_since = now;
        return;
    }
    u64 start = is_backward ? now : counter->open_since;
    u64 end = is_backward ? counter->open_since : now;
    counter->open_since = 0;
    if (!start || end < start)
        return;
    /* A thread that goes to sleep is unthrottled only when it wakes, and has missed nothing. */
    u64 limit = follows_thread(events, event, id) ? LONGEST_TICK : UINT64_MAX;
    time->nanoseconds = add_saturating(time->nanoseconds, MIN(end - start, limit));
}
