#include "parser/perfdata/read_field.h"

bool read_format_has_times(u64 format)
{
    return (format & READ_TIME_ENABLED) && (format & READ_TIME_RUNNING);
}

static void decode_times(struct group_read *read, u64 format, struct cursor *field)
{
    u64 enabled = format & READ_TIME_ENABLED ? cursor_u64(field) : 0;
    u64 running = format & READ_TIME_RUNNING ? cursor_u64(field) : 0;
    read->time_enabled = read_format_has_times(format) ? enabled : 0;
    read->time_running = read_format_has_times(format) ? running : 0;
}

void group_read_decode(struct group_read *read, u64 format, struct cursor field)
{
    u64 count = 1;
    if (format & READ_GROUP) {
        count = cursor_u64(&field);
        decode_times(read, format, &field);
    }
    for (read->values.count = 0; read->values.count < count && field.left;) {
        struct counter_value value = {.total = cursor_u64(&field)};
        if (!(format & READ_GROUP))
            decode_times(read, format, &field);
        if (format & READ_ID)
            value.id = cursor_u64(&field);
        if (format & READ_LOST)
            cursor_u64(&field);
        vec_push(&read->values, value);
    }
}

void group_read_copy(struct group_read *to, const struct group_read *from)
{
    to->time_enabled = from->time_enabled;
    to->time_running = from->time_running;
    to->values.count = 0;
    vec_foreach (value, &from->values)
        vec_push(&to->values, *value);
}

struct counter_key counter_key_of(const struct perf_events *events,
                                  const struct perf_sample *sample, const struct group_read *read)
{
    const struct perf_event *event = &events->list.items[sample->event];
    return (struct counter_key){read->values.items->id,
                                event->flags & ATTR_INHERIT ? sample->tid : 0};
}

void group_read_deinit(struct group_read *read)
{
    vec_deinit(&read->values);
}
