#include "parser/perfdata/counters.h"

#include "parser/perfdata/sample.h"

void counters_deinit(struct counters *counters)
{
    vec_foreach (total, &counters->totals)
        free(total->waiting);
    table_deinit(&counters->totals);
}

static void skip_times(struct cursor *field, u64 format)
{
    int count = __builtin_popcountll(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    cursor_array(field, count, sizeof(u64));
}

static void release(struct counter_total *total, u64 earlier, sample_fn *emit, void *context)
{
    if (total->waiting && total->value > earlier) {
        total->waiting->period = total->value - earlier;
        emit(context, total->waiting);
    }
    free(total->waiting);
    total->waiting = NULL;
}

static void add_backwards(struct counter_total *total, u64 value, const struct perf_sample *sample,
                          sample_fn *emit, void *context)
{
    bool starts_run = value > total->value;
    release(total, MAX(starts_run ? 0 : value, total->before_run), emit, context);
    if (starts_run) {
        total->before_run = total->top_of_run;
        total->top_of_run = MAX(value, total->top_of_run);
    }
    total->waiting = perf_sample_clone(sample);
    total->value = value;
}

void counters_flush(struct counters *counters, sample_fn *emit, void *context)
{
    vec_foreach (total, &counters->totals)
        release(total, total->before_run, emit, context);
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
        if (event->flags & ATTR_WRITE_BACKWARD) {
            add_backwards(total, value, &sample, emit, context);
            continue;
        }
        /* An inherited total that has shrunk belongs to a new thread with an old tid. */
        sample.period = value >= total->value         ? value - total->value
                        : event->flags & ATTR_INHERIT ? value
                                                      : 0;
        total->value = value;
        if (sample.period)
            emit(context, &sample);
    }
}
