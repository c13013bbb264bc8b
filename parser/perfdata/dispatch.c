#include "parser/perfdata/dispatch.h"

#include "parser/perfdata/side_band.h"

#define TRACING_DATA_LIMIT (256 * MIB)

#define CORRUPT "a record's fields do not fit in it"

void dispatcher_init(struct dispatcher *self)
{
    self->swap_space = mem_alloc(1, sizeof *self->swap_space);
}

void dispatcher_deinit(struct dispatcher *self)
{
    free(self->swap_space);
    counters_deinit(&self->counters);
    deferred_chains_deinit(&self->deferred);
}

/* Without times on the side-band records, the order of the file is all there is to go by. */
static bool is_timed(const struct dispatcher *self)
{
    const struct perf_events *events = &self->header->events;
    return events->list.count && (events->list.items->flags & ATTR_SAMPLE_ID_ALL);
}

static bool collects_trace(const struct dispatcher *self)
{
    return self->trace && self->header->aux_kind == AUX_INTEL_PT;
}

static struct perf_stamp stamp(struct dispatcher *self, u64 time)
{
    if (time < MADE_UP_TIME)
        self->latest_time = MAX(self->latest_time, time);
    return (struct perf_stamp){time, self->census->records};
}

static void deliver(void *context, const struct perf_sample *sample)
{
    struct dispatcher *self = context;
    if (unlikely(sample_is_deferred(sample)))
        deferred_add_sample(&self->deferred, sample, self->visitor->sample, self->visitor->context);
    else
        self->visitor->sample(self->visitor->context, sample);
}

/* The handlers return NULL, or what is wrong with the record. */

static const char *handle_sample(struct dispatcher *self, struct record_stream *stream,
                                 struct raw_record *record)
{
    const struct perf_events *events = &self->header->events;
    struct perf_sample sample;
    struct cursor counters;
    const char *fault =
        sample_decode(events, &record->body, record->misc, self->swap_space, &sample, &counters);
    if (fault)
        return fault;

    u64 time = sample.stamp.time;
    self->census->has_made_up_times |= time >= MADE_UP_TIME;
    if (time && time < MADE_UP_TIME)
        perf_census_note_time(self->census, time);
    sample.stamp = stamp(self, time ? time : self->latest_time);

    if (counters.left)
        counters_split(&self->counters, events, &sample, counters, deliver, self);
    else
        deliver(self, &sample);
    if (unlikely(record->body.left) && record_stream_take_back(stream, record->body))
        damage_log_add(self->damage,
                       (struct damage){stream->source->name, "the size of a sample is corrupt",
                                       record->offset, sizeof(u16), false});
    return NULL;
}

static const char *handle_change(struct dispatcher *self, struct raw_record *record,
                                 const struct trailer *trailer)
{
    /* An untimed change takes effect just after the samples that precede it in the file. */
    u64 time = is_timed(self) ? trailer->time : self->latest_time;
    struct perf_change change = {.stamp = stamp(self, time == UINT64_MAX ? 0 : time)};
    if (!side_band_decode_change(record, &change))
        return CORRUPT;
    self->census->map_scan_timed_out |=
        change.kind == CHANGE_MAPPING && (record->misc & MISC_MAP_SCAN_TIMEOUT);
    if (trailer->guest || mode_is_guest(record->misc & MISC_MODE_MASK))
        return NULL;
    self->visitor->change(self->visitor->context, &change);
    if (change.kind == CHANGE_FORK && collects_trace(self))
        perf_trace_add_fork(self->trace, &change);
    return NULL;
}

static void count_lost_samples(struct perf_census *census, struct raw_record *record, u64 time)
{
    /* The kernel stamps what the hardware dropped. perf's closing summary has no time. */
    u64 *total = time ? &census->lost_by_hardware : &census->lost_samples;
    u64 count = cursor_u64(&record->body);
    if (!(record->misc & MISC_LOST_TO_FILTER))
        *total = add_saturating(*total, count);
}

static const char *handle_kernel_record(struct dispatcher *self, struct raw_record *record)
{
    struct perf_census *census = self->census;
    struct cursor *body = &record->body;
    struct trailer trailer;
    bool has_trailer = side_band_split_trailer(&self->header->events, record, &trailer);

    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_KSYMBOL:
        return has_trailer ? handle_change(self, record, &trailer) : CORRUPT;
    case RECORD_CALLCHAIN_DEFERRED: {
        u64 cookie = cursor_u64(body);
        self->swap_space->used = 0;
        struct words frames = read_words(body, cursor_u64(body), self->swap_space);
        if (!body->overrun)
            deferred_add_frames(&self->deferred, trailer.tid, cookie, frames, self->visitor->sample,
                                self->visitor->context);
        break;
    }
    case RECORD_EXIT:
        if (collects_trace(self) && !trailer.guest)
            perf_trace_add_record(self->trace, record, &trailer);
        return has_trailer ? handle_change(self, record, &trailer) : CORRUPT;
    case RECORD_AUX:
    case RECORD_ITRACE_START:
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
    case RECORD_TEXT_POKE:
        if (collects_trace(self) && !trailer.guest)
            perf_trace_add_record(self->trace, record, &trailer);
        break;
    case RECORD_LOST:
        cursor_u64(body); /* id */
        census->lost_in_buffers = add_saturating(census->lost_in_buffers, cursor_u64(body));
        break;
    case RECORD_LOST_SAMPLES:
        count_lost_samples(census, record, trailer.time);
        break;
    case RECORD_THROTTLE:
        census->throttles++;
        return NULL;
    default:
        return NULL;
    }
    return body->overrun ? CORRUPT : NULL;
}

/*
 * perf drains each CPU's buffer in turn and then writes this marker. So whatever comes after it
 * happened after the round before it was drained.
 */
static void finish_round(struct dispatcher *self)
{
    self->census->has_rounds = true;
    if (self->header->is_directory)
        return;
    self->visitor->settled(self->visitor->context, self->round_start_time);
    self->round_start_time = self->latest_time;
    deferred_finish_round(&self->deferred);
}

static bool read_attr(struct perf_header *header, struct cursor body)
{
    struct cursor peek = body;
    cursor_u32(&peek);
    u32 size = cursor_u32(&peek);
    struct cursor attr = cursor_split(&body, MAX(size, SMALLEST_ATTR_SIZE));
    if (!attr.overrun)
        perf_events_add(&header->events, attr, body);
    return !attr.overrun;
}

static bool read_tracing_data(struct perf_header *header, struct record_stream *stream)
{
    struct out payload = {0};
    record_stream_read_payload(stream, &payload, TRACING_DATA_LIMIT);
    struct span bytes = out_span(&payload);
    bool sound =
        perf_header_read_feature(header, FEATURE_TRACING_DATA, cursor_over(bytes, header->swap));
    out_deinit(&payload);
    return sound;
}

static bool read_header_record(struct dispatcher *self, struct record_stream *stream,
                               struct raw_record *record)
{
    struct perf_header *header = self->header;
    struct cursor *body = &record->body;
    switch (record->type) {
    case RECORD_ATTR:
        self->visitor->events_changing(self->visitor->context);
        return read_attr(header, *body);
    case RECORD_EVENT_UPDATE:
        self->visitor->events_changing(self->visitor->context);
        return perf_header_read_event_update(header, *body);
    case RECORD_FEATURE: {
        self->visitor->events_changing(self->visitor->context);
        u64 feature = cursor_u64(body);
        /* An empty one closes the list, and has a number that means nothing. */
        return body->left ? perf_header_read_feature(header, feature, *body) : !body->overrun;
    }
    case RECORD_EVENT_TYPE:
        return perf_header_read_event_type(header, body);
    case RECORD_TRACING_DATA:
        return read_tracing_data(header, stream);
    case RECORD_BUILD_ID:
        return perf_header_read_build_id(header, record->misc, *body);
    case RECORD_ID_INDEX:
        return perf_header_read_id_index(header, *body);
    case RECORD_AUXTRACE_INFO: {
        u32 kind = cursor_u32(body);
        header->aux_kind = kind <= AUX_HISI_PTT ? kind : AUX_UNKNOWN;
        if (collects_trace(self))
            perf_trace_read_info(self->trace, body);
        return !body->overrun;
    }
    case RECORD_STAT_CONFIG:
        header->is_stat = true;
        return true;
    default:
        return true;
    }
}

static const char *handle_trace_data(struct dispatcher *self, struct record_stream *stream,
                                     struct raw_record *record)
{
    self->census->aux_bytes = add_saturating(self->census->aux_bytes, record->payload_size);
    if (collects_trace(self))
        perf_trace_add_data(self->trace, stream, record);
    return record->body.overrun ? CORRUPT : NULL;
}

static const char *handle(struct dispatcher *self, struct record_stream *stream,
                          struct raw_record *record)
{
    if (record->type == RECORD_SAMPLE)
        return handle_sample(self, stream, record);
    if (record->type <= LAST_KNOWN_KERNEL_RECORD)
        return handle_kernel_record(self, record);
    if (record->type == RECORD_AUXTRACE)
        return handle_trace_data(self, stream, record);

    if (record->type < FIRST_TOOL_RECORD || record->type > LAST_KNOWN_TOOL_RECORD)
        self->census->unknown_records++;
    else if (record->type == RECORD_FINISHED_ROUND)
        finish_round(self);
    else if (!self->header_is_complete && !read_header_record(self, stream, record))
        return CORRUPT;
    return NULL;
}

struct error *dispatch_records(struct dispatcher *self, struct record_stream *stream)
{
    const char *file = stream->source->name;
    u64 side_band_size = 0; /* which stays in memory, as samples do not */
    for (struct raw_record record; record_stream_next(stream, &record);) {
        size_t size = RECORD_HEADER_SIZE + record.body.left;
        if (record.type != RECORD_SAMPLE && record.type <= LAST_KNOWN_KERNEL_RECORD) {
            struct error *error = source_check_can_hold(stream->source, side_band_size += size);
            if (error)
                return error;
        }
        self->census->records++;
        const char *fault = handle(self, stream, &record);
        if (unlikely(fault)) {
            damage_log_add(self->damage, (struct damage){file, fault, record.offset, size, false});
        } else if (unlikely(record.type == RECORD_ATTR) && self->header->events.list.count) {
            const char *problem = perf_events_check_newest(&self->header->events);
            if (problem)
                return error_create(ERROR_INPUT, file, "%s", problem);
        }
    }
    return NULL;
}

void dispatcher_finish(struct dispatcher *self)
{
    counters_flush(&self->counters, deliver, self);
    deferred_flush(&self->deferred, self->visitor->sample, self->visitor->context);
    self->visitor->events_changing(self->visitor->context);
    perf_header_name_events(self->header);
}
