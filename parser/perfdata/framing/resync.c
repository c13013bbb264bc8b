#include "parser/perfdata/framing/resync.h"

#include "parser/perfdata/sideband.h"

#define SHORTEST_RUN 4 /* records */

/* A record further than this from all the others is taken for chance bytes. */
#define LARGEST_TIME_STEP (NS_PER_SECOND * 3600 * 24 * 30)

/* No period comes near this, which is over three days in nanoseconds. */
#define LARGEST_PERIOD BIT(48)

/* Linux has no larger pid. */
#define LARGEST_PID (1 << 22)

/* A string is padded to a word by the kernel, and to as much as this by some releases of perf. */
#define LARGEST_PADDING 64

bool resync_is_possible(const struct resync *self)
{
    /* A trace that had lost a context switch would go on with the wrong thread's code. */
    if (self->header->aux_kind == AUX_INTEL_PT)
        return false;
    /* If an event were lost, its samples would be given to another. */
    if (self->is_among_events)
        return false;
    return self->header->events.list.count || self->events_come_later;
}

static bool is_believable_time(const struct resync *self, u64 time)
{
    u64 known = *self->known_time;
    return !known || MAX(time, known) - MIN(time, known) < LARGEST_TIME_STEP;
}

static bool is_believable_task(i32 pid, i32 tid)
{
    return pid >= UNKNOWN_TASK && pid <= LARGEST_PID && tid >= UNKNOWN_TASK && tid <= LARGEST_PID;
}

static bool is_sound_sample(const struct resync *self, struct raw_record *record)
{
    const struct perf_events *events = &self->header->events;
    struct perf_sample sample;
    struct cursor counters;
    if (sample_decode(events, &record->body, record->misc, self->swap_space, &sample, &counters) ||
        record->body.left)
        return false;
    const struct perf_event *event = &events->list.items[sample.event];
    u64 time = sample.stamp.time;
    bool has_sound_time = !(event->sample_type & SAMPLE_TIME) ||
                          (time && is_believable_time(self, time)) ||
                          (event->is_off_cpu && time >= OFF_CPU_TIME);
    return has_sound_time && is_believable_task(sample.pid, sample.tid) &&
           (sample.period || !(event->sample_type & SAMPLE_PERIOD)) &&
           sample.period < LARGEST_PERIOD;
}

static bool is_sound_sideband(const struct resync *self, struct raw_record *record)
{
    struct trailer trailer;
    if (!sideband_split_trailer(&self->header->events, record, &trailer) ||
        !is_believable_task(trailer.pid, trailer.tid) ||
        (trailer.time && !is_believable_time(self, trailer.time)))
        return false;

    struct perf_sideband sideband;
    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        return sideband_decode(record, &sideband) && record->body.left < LARGEST_PADDING &&
               is_believable_task(sideband.mmap.pid, sideband.mmap.tid) && *sideband.mmap.path;
    case RECORD_COMM:
        return sideband_decode(record, &sideband) && record->body.left < LARGEST_PADDING &&
               is_believable_task(sideband.comm.pid, sideband.comm.tid);
    case RECORD_KSYMBOL:
        return sideband_decode(record, &sideband) && record->body.left < LARGEST_PADDING;
    case RECORD_FORK:
    case RECORD_EXIT:
    case RECORD_THROTTLE:
    case RECORD_UNTHROTTLE:
        return record->body.left == 3 * sizeof(u64);
    case RECORD_LOST:
        return record->body.left == 2 * sizeof(u64);
    case RECORD_LOST_SAMPLES:
        return record->body.left == sizeof(u64);
    default: /* its body is not checked, so its sample_id is the only evidence */
        return trailer.time || !*self->known_time;
    }
}

/* The attr says how long it is, and a list of ids fills the rest. */
static bool is_sound_attr(struct cursor body)
{
    size_t whole = body.left;
    cursor_u32(&body); /* type */
    u32 size = cursor_u32(&body);
    return size >= SMALLEST_ATTR_SIZE && size <= whole && (whole - size) % sizeof(u64) == 0;
}

static bool is_sound_tool_record(const struct raw_record *record)
{
    switch (record->type) {
    case RECORD_FINISHED_ROUND:
    case RECORD_FINISHED_INIT:
        return !record->body.left && !record->misc;
    case RECORD_ATTR:
        return is_sound_attr(record->body);
    case RECORD_AUXTRACE:
        return record->body.left == AUXTRACE_BODY_SIZE;
    default:
        return record->type <= LAST_KNOWN_TOOL_RECORD && record->body.left &&
               (!record->misc || record->type == RECORD_BUILD_ID);
    }
}

bool resync_accepts(const struct resync *self, struct raw_record record)
{
    if (record.type >= FIRST_TOOL_RECORD)
        return is_sound_tool_record(&record);
    if (record.type > LAST_KNOWN_KERNEL_RECORD)
        return false;
    if (!self->header->events.list.count)
        return true;
    return record.type == RECORD_SAMPLE ? is_sound_sample(self, &record)
                                        : is_sound_sideband(self, &record);
}

bool resync_is_sound(const struct resync *self, struct span bytes)
{
    struct raw_record record = {.body = cursor_over(bytes, self->header->swap)};
    return record_read_header(&record.body, &record) == bytes.size && resync_accepts(self, record);
}

bool resync_is_sample_without_header(const struct resync *self, struct span bytes)
{
    struct raw_record record = {.type = RECORD_SAMPLE,
                                .body = cursor_over(bytes, self->header->swap)};
    cursor_skip(&record.body, RECORD_HEADER_SIZE);
    if (bytes.size > LARGEST_RECORD_SIZE || !self->header->events.list.count ||
        !is_sound_sample(self, &record))
        return false;
    /* Without a time among its fields, other records could pass for a sample too easily. */
    return *self->known_time != 0;
}

bool resync_may_hold_any_bytes(const struct resync *self, u32 type)
{
    u64 fields = self->header->events.sample_types;
    if (type == RECORD_SAMPLE)
        return !fields || (fields & (SAMPLE_STACK_USER | SAMPLE_RAW | SAMPLE_AUX));
    return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}

enum verdict { RUN_IS_SOUND, RUN_BREAKS, RUN_NEEDS_MORE_BYTES };

/* `*last_start` becomes the offset of the run's last sound record, or 0. */
static enum verdict follow_run(const struct resync *self, struct span bytes, bool is_end,
                               size_t shortest_size, size_t *last_start)
{
    struct cursor rest = cursor_over(bytes, self->header->swap);
    size_t count = 0;
    for (size_t at = 0; count < SHORTEST_RUN || at < shortest_size; at = bytes.size - rest.left) {
        if (!rest.left && is_end && count)
            return RUN_IS_SOUND;
        struct raw_record record;
        size_t size = record_read_header(&rest, &record);
        if (!rest.overrun && (!size || record.type > LAST_KNOWN_TOOL_RECORD))
            return RUN_BREAKS;
        record.body = cursor_split(&rest, size - RECORD_HEADER_SIZE);
        if (rest.overrun) {
            /* A run that fills the lookahead is long enough, however few records it has. */
            if (at > LARGEST_RECORD_SIZE || (is_end && count >= SHORTEST_RUN))
                return RUN_IS_SOUND;
            return is_end ? RUN_BREAKS : RUN_NEEDS_MORE_BYTES;
        }
        if (!resync_accepts(self, record))
            return RUN_BREAKS;
        /* A record that is checked by its header alone is no evidence for a run. */
        count += record.type < FIRST_TOOL_RECORD || size == RECORD_HEADER_SIZE;
        *last_start = at;
        u64 payload = record_payload_size(&record);
        if (payload > rest.left)
            return count >= SHORTEST_RUN ? RUN_IS_SOUND : RUN_BREAKS;
        cursor_skip(&rest, payload);
    }
    return RUN_IS_SOUND;
}

bool resync_find(const struct resync *self, struct span bytes, bool is_end, size_t *skipped)
{
    size_t shortest_size = resync_may_hold_any_bytes(self, RECORD_SAMPLE) ? LARGEST_RECORD_SIZE : 0;
    for (size_t at = 0; at < bytes.size;) {
        struct span rest = {bytes.bytes + at, bytes.size - at};
        size_t last_start = 0;
        enum verdict verdict = follow_run(self, rest, is_end, shortest_size, &last_start);
        if (verdict != RUN_BREAKS) {
            *skipped = at;
            return verdict == RUN_IS_SOUND;
        }
        /* A run from any of those records would break at the same place. */
        at += last_start + 1;
    }
    *skipped = bytes.size;
    return false;
}
