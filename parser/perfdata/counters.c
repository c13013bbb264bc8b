#include "parser/perfdata/counters.h"

void counters_deinit(struct counters *counters)
{
    table_deinit(&counters->totals);
}

static void skip_times(struct cursor *field, u64 format)
{
    int count = __builtin_popcountll(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    cursor_array(field, count, sizeof(u64));
}

void counters_split(struct counters *counters, const struct perf_events *events,
                    const struct perf_sample *leader, struct cursor field, sample_fn *emit,
                    void *context)
{
    const struct perf_event *event = &events->list.items[leader->event];
    u64 format = event->read_format;
    if (!(format & READ_ID)) { /* the totals cannot be told apart */
        emit(context, leader);
        return;
    }
    if (format & READ_GROUP) {
        cursor_u64(&field);
        skip_times(&field, format);
    }

    while (field.left) {
        u64 value = cursor_u64(&field);
        if (!(format & READ_GROUP))
            skip_times(&field, format);
        struct counter_key key = {cursor_u64(&field),
                                  event->flags & ATTR_INHERIT ? leader->tid : 0};
        if (format & READ_LOST)
            cursor_u64(&field);

        const struct perf_event_id *id = perf_events_find(events, key.id);
        if (!id)
            continue;
        struct counter_total *total = table_entry(&counters->totals, &key);
        struct perf_sample sample = *leader;
        sample.event = id->event;
        /* A total that has shrunk belongs to a new thread with an old tid. */
        sample.period = value >= total->value ? value - total->value : value;
        total->value = value;
        if (sample.period)
            emit(context, &sample);
    }
}
