#include "parser/perfdata/header/event.h"

#include "base/text.h"

#define TRAILER_FIELDS \
    (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)

void perf_events_deinit(struct perf_events *events)
{
    vec_deinit(&events->list);
    table_deinit(&events->ids);
}

void perf_events_copy(struct perf_events *copy, const struct perf_events *events)
{
    vec_foreach (event, &events->list)
        vec_push(&copy->list, *event);
    vec_foreach (id, &events->ids)
        *table_entry(&copy->ids, &id->id) = *id;
    copy->sample_types = events->sample_types;
}

/* The flags are C bit-fields, which a big-endian compiler allots from the top of each byte. */
static u64 read_flags(struct cursor *cursor)
{
    bool big_endian = cursor->swap != HOST_IS_BIG_ENDIAN;
    u64 flags = 0;
    for (unsigned byte = 0; byte < sizeof flags; byte++) {
        u64 bits = cursor_u8(cursor);
        for (unsigned bit = 0; bit < 8; bit++)
            flags |= (bits >> (big_endian ? 7 - bit : bit) & 1) << (byte * 8 + bit);
    }
    return flags;
}

/* An old attr ends early, and the cursor gives zeros for the rest. */
static struct perf_event decode_attr(struct cursor *attr)
{
    struct perf_event event = {0};
    event.type = cursor_u32(attr);
    cursor_u32(attr); /* size */
    event.config = cursor_u64(attr);
    event.period = cursor_u64(attr);
    event.sample_type = cursor_u64(attr);
    event.read_format = cursor_u64(attr);
    event.flags = read_flags(attr);
    cursor_skip(attr, 2 * sizeof(u32) + 2 * sizeof(u64)); /* wake-up, breakpoint, config1 and 2 */
    event.branch_type = cursor_u64(attr);
    event.user_regs_mask = cursor_u64(attr);
    cursor_u32(attr); /* the size of the stack copy */
    event.clock = (i32)cursor_u32(attr);
    event.interrupt_regs_mask = cursor_u64(attr);
    cursor_u32(attr); /* the AUX watermark */
    event.max_stack = cursor_u16(attr);
    event.has_branch_counters = event.branch_type & BRANCH_COUNTERS;
    return event;
}

void perf_events_add(struct perf_events *events, struct cursor attr, struct cursor ids)
{
    struct perf_event event = decode_attr(&attr);
    event.id_count = ids.left / sizeof(u64);
    events->sample_types |= event.sample_type;
    while (ids.left >= sizeof(u64)) {
        u64 id = cursor_u64(&ids);
        table_entry(&events->ids, &id)->event = events->list.count;
    }
    vec_push(&events->list, event);
}

const char *perf_events_check_newest(const struct perf_events *events)
{
    const struct perf_event *first = events->list.items, *newest = vec_last(&events->list);
    if (events->list.count > EVENT_LIMIT)
        return "the header lists more than 65,536 events, so it is probably corrupt; record again";
    if (newest->sample_type >> (LAST_KNOWN_SAMPLE_BIT + 1))
        return "the samples have fields that this perfconv does not know (sample_type bits above "
               "24); upgrade perfconv, or record without perf's newest options";
    if (newest != first &&
        (perf_event_sample_id_position(first) < 0 ||
         perf_event_sample_id_position(first) != perf_event_sample_id_position(newest)))
        return "the recording has several events, but its samples do not say which event they "
               "belong to; record again with --sample-identifier";
    return NULL;
}

static int count_fields(const struct perf_event *event, u64 fields)
{
    return __builtin_popcountll(event->sample_type & fields);
}

int perf_event_sample_id_position(const struct perf_event *event)
{
    if (event->sample_type & SAMPLE_IDENTIFIER)
        return 0;
    if (event->sample_type & SAMPLE_ID)
        return count_fields(event, SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR);
    return -1;
}

int perf_event_trailer_id_position(const struct perf_event *event)
{
    if (!(event->flags & ATTR_SAMPLE_ID_ALL))
        return -1;
    if (event->sample_type & SAMPLE_IDENTIFIER)
        return 1;
    if (event->sample_type & SAMPLE_ID)
        return 1 + count_fields(event, SAMPLE_STREAM_ID | SAMPLE_CPU);
    return -1;
}

size_t perf_event_trailer_size(const struct perf_event *event)
{
    return event->flags & ATTR_SAMPLE_ID_ALL ? count_fields(event, TRAILER_FIELDS) * sizeof(u64)
                                             : 0;
}

void perf_event_set_name(struct perf_event *event, const char *name)
{
    event->name = name;
    event->is_off_cpu = event->type == EVENT_SOFTWARE && event->config == SOFTWARE_BPF_OUTPUT &&
                        text_starts(name, "offcpu-time");
}

bool perf_event_counts_time(const struct perf_event *event)
{
    /* Without PERIOD or READ, perf uses the frequency as each period, and that is not a time. */
    bool true_periods =
        (event->sample_type & (SAMPLE_PERIOD | SAMPLE_READ)) || !(event->flags & ATTR_FREQUENCY);
    return event->is_off_cpu || (perf_event_is_clock(event) && true_periods);
}
