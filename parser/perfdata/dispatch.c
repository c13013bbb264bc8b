#include "parser/perfdata/dispatch.h"

#include "parser/perfdata/header/header_records.h"
#include "parser/perfdata/sideband.h"

#define CORRUPT "a record is too short for its fields"

static void deliver(void *context, const struct perf_sample *sample)
{
    struct dispatcher *self = context;
    if (unlikely(sample_is_deferred(sample)))
        deferred_add_sample(&self->deferred, sample, self->visitor.sample, self->visitor.context);
    else
        self->visitor.sample(self->visitor.context, sample);
}

static void ignore_sample(void *context, const struct perf_sample *sample)
{
    (void)context;
    (void)sample;
}

void dispatcher_init(struct dispatcher *self, struct dispatch_outputs outputs,
                     const struct perf_visitor *visitor, bool header_is_complete)
{
    *self = (struct dispatcher){
        .out = outputs,
        .is_prescan = !visitor,
        .header_is_complete = header_is_complete,
        .swap_space = mem_alloc(1, sizeof(struct swap_space)),
    };
    if (visitor) {
        self->visitor = *visitor;
        self->visitor.sample = visitor->sample ? visitor->sample : ignore_sample;
    }
    self->resync = (struct resync){.header = outputs.header,
                                   .known_time = &outputs.stats->first_time,
                                   .swap_space = self->swap_space,
                                   .events_come_later = self->is_prescan};
    leader_sampling_init(&self->leaders, &outputs.header->events, outputs.multiplexing, deliver,
                         self);
}

void dispatcher_deinit(struct dispatcher *self)
{
    free(self->swap_space);
    vec_deinit(&self->inner_totals);
    missing_records_deinit(&self->missing);
    throttling_deinit(&self->throttling);
    leader_sampling_deinit(&self->leaders);
    deferred_chains_deinit(&self->deferred);
}

/* If sideband records have no times, only the order of the file says when they apply. */
static bool is_timed(const struct dispatcher *self)
{
    const struct perf_events *events = &self->out.header->events;
    return events->list.count && (events->list.items->flags & ATTR_SAMPLE_ID_ALL);
}

static bool collects_trace(const struct dispatcher *self)
{
    return self->out.trace && self->out.header->aux_kind == AUX_INTEL_PT;
}

static struct perf_stamp stamp(struct dispatcher *self, u64 time)
{
    if (time < OFF_CPU_TIME)
        self->latest_time = MAX(self->latest_time, time);
    return (struct perf_stamp){time, self->out.stats->records};
}

static struct perf_event_stats *event_stats(struct dispatcher *self, u32 event)
{
    while (self->out.stats->events.count <= event)
        vec_push(&self->out.stats->events, {0});
    return &self->out.stats->events.items[event];
}

static void note_missing_records(struct dispatcher *self)
{
    if (self->out.header->aux_kind == AUX_INTEL_PT) /* such a file is not read any further */
        return;
    self->out.stats->corrupt_parts++;
    missing_records_add(&self->missing, self->out.stats->records, self->watermark,
                        self->latest_time);
    leader_sampling_note_discontinuity(&self->leaders);
}

/* Scales a sample that has no READ field, by the times in its thread's READ records. */
static void scale_by_thread(struct dispatcher *self, struct perf_sample *sample)
{
    double scale =
        multiplexing_scale(self->out.multiplexing, &self->out.header->events, sample, NULL, NULL);
    sample->period = scale > 1 ? scale_period(sample->period, scale) : sample->period;
    self->out.stats->has_scaled_weights |= scale > 1;
}

/* The handlers return NULL, or what is wrong with the record. */

static const char *handle_sample(struct dispatcher *self, struct record_stream *stream,
                                 struct raw_record *record)
{
    const struct perf_events *events = &self->out.header->events;
    struct perf_sample sample;
    struct cursor read_field;
    const char *problem =
        sample_decode(events, &record->body, record->misc, self->swap_space, &sample, &read_field);
    if (unlikely(problem)) {
        if (record->body.overrun)
            record_stream_suspect(stream, record);
        return problem;
    }

    u64 time = sample.stamp.time;
    self->out.stats->has_samples = true;
    self->out.stats->has_off_cpu_totals |= time >= OFF_CPU_TIME;
    if (time && time < OFF_CPU_TIME) {
        perf_record_stats_note_time(self->out.stats, time);
        missing_records_pass(&self->missing, (struct timed_record){time, sample.cpu});
    }
    sample.stamp = stamp(self, time ? time : self->latest_time);

    if (read_field.left) {
        leader_sampling_split(&self->leaders, &sample, read_field);
    } else {
        if (unlikely(self->out.multiplexing->threads.count))
            scale_by_thread(self, &sample);
        deliver(self, &sample);
    }
    if (unlikely(record->body.left) && record_stream_take_back(stream, record->body))
        corruption_log_add(self->out.corruption,
                           (struct corruption){.file = stream->source->name,
                                               .cause = "the size of a sample is corrupt",
                                               .offset = record->offset,
                                               .skipped = sizeof(u16)});
    return NULL;
}

static void deliver_sideband(const struct dispatcher *self, const struct perf_sideband *sideband)
{
    if (self->visitor.sideband)
        self->visitor.sideband(self->visitor.context, sideband);
}

static void note_sideband(struct dispatcher *self, const struct perf_sideband *sideband, i32 cpu)
{
    struct perf_record_stats *stats = self->out.stats;
    u64 time = is_timed(self) ? sideband->stamp.time : 0;
    if (time && time < OFF_CPU_TIME) {
        missing_records_pass(&self->missing, (struct timed_record){time, cpu});
        stats->first_sideband_time =
            stats->first_sideband_time ? MIN(stats->first_sideband_time, time) : time;
        stats->last_sideband_time = MAX(stats->last_sideband_time, time);
    }
    stats->threads += time ? sideband->kind == SIDEBAND_FORK : sideband->kind == SIDEBAND_COMM;

    if (sideband->kind == SIDEBAND_MMAP && !sideband->stamp.time && !stats->has_samples) {
        stats->has_initial_state = true;
        self->has_initial_mappings |= !sideband->mmap.in_kernel;
    }
    /* If no process was running or sampled before this exec, it launched the workload. */
    if (sideband->kind == SIDEBAND_COMM && sideband->comm.by_exec && !stats->has_samples &&
        !self->has_initial_mappings && !self->leaders.launch_time)
        self->leaders.launch_time = time;
}

static const char *handle_sideband(struct dispatcher *self, struct raw_record *record,
                                   const struct trailer *trailer)
{
    /* A record without a time takes effect just after the samples that precede it in the file. */
    u64 time = is_timed(self) ? trailer->time : self->latest_time;
    struct perf_sideband sideband = {.stamp = stamp(self, time == UINT64_MAX ? 0 : time)};
    if (!sideband_decode(record, &sideband))
        return CORRUPT;
    self->out.stats->map_scan_timed_out |=
        sideband.kind == SIDEBAND_MMAP && (record->misc & MISC_MAP_SCAN_TIMEOUT);
    if (trailer->guest || mode_is_guest(record->misc & MISC_MODE_MASK))
        return NULL;
    if (sideband.kind == SIDEBAND_MMAP)
        sideband.mmap.corrupt_parts_before = self->out.stats->corrupt_parts;
    if (sideband.kind == SIDEBAND_EXIT)
        sideband.exit.cpu = trailer->cpu;
    note_sideband(self, &sideband, trailer->cpu);
    deliver_sideband(self, &sideband);
    if (sideband.kind == SIDEBAND_FORK && collects_trace(self))
        perf_trace_add_fork(self->out.trace, &sideband);
    return NULL;
}

static void announce_header_change(const struct dispatcher *self)
{
    if (self->visitor.header_changing)
        self->visitor.header_changing(self->visitor.context);
}

/* The kernel never gives one id to two cgroups, so the time of the record does not matter. */
static void add_cgroup(struct dispatcher *self, struct cursor *body)
{
    struct perf_header *header = self->out.header;
    u64 id = cursor_u64(body);
    const char *path = cursor_string(body);
    if (body->overrun || table_find(&header->cgroups, &id) != NO_ID)
        return;
    announce_header_change(self);
    table_entry(&header->cgroups, &id)->path = arena_strdup(&header->arena, path);
}

static void count_lost_samples(struct dispatcher *self, struct raw_record *record,
                               const struct trailer *trailer)
{
    /* The kernel's records of what the hardware dropped have a time. perf's final totals do not. */
    u64 *total = trailer->time ? &self->out.stats->lost_by_hardware
                               : &event_stats(self, trailer->event)->lost_samples;
    u64 count = cursor_u64(&record->body);
    if (!(record->misc & MISC_LOST_TO_FILTER))
        *total = add_saturating(*total, count);
}

static void deliver_switch(struct dispatcher *self, u16 misc, const struct trailer *trailer)
{
    struct perf_record_stats *stats = self->out.stats;
    if (trailer->time >= OFF_CPU_TIME)
        return;
    stats->first_switch_time =
        stats->first_switch_time ? MIN(stats->first_switch_time, trailer->time) : trailer->time;
    stats->last_switch_time = MAX(stats->last_switch_time, trailer->time);
    struct perf_switch record = {.stamp = stamp(self, trailer->time),
                                 .pid = trailer->pid,
                                 .tid = trailer->tid,
                                 .cpu = trailer->cpu,
                                 .is_out = misc & MISC_SWITCH_OUT,
                                 .is_preempted = misc & MISC_SWITCH_OUT_PREEMPT};
    if (self->visitor.context_switch)
        self->visitor.context_switch(self->visitor.context, &record);
}

static void deliver_lost(const struct dispatcher *self, u64 id, const struct trailer *trailer)
{
    const struct perf_event_id *known = perf_events_find(&self->out.header->events, id);
    bool has_time = trailer->time && trailer->time < OFF_CPU_TIME;
    struct perf_lost record = {
        .stamp = {has_time ? trailer->time : self->latest_time, self->out.stats->records},
        .cpu =
            known && known->is_indexed && trailer->cpu == UNKNOWN_CPU ? known->cpu : trailer->cpu};
    if (self->visitor.lost)
        self->visitor.lost(self->visitor.context, &record);
}

static const char *handle_kernel_record(struct dispatcher *self, struct raw_record *record)
{
    struct perf_record_stats *stats = self->out.stats;
    struct cursor *body = &record->body;
    struct trailer trailer;
    bool has_trailer = sideband_split_trailer(&self->out.header->events, record, &trailer);

    switch (record->type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_KSYMBOL:
        return has_trailer ? handle_sideband(self, record, &trailer) : CORRUPT;
    case RECORD_CALLCHAIN_DEFERRED: {
        u64 cookie = cursor_u64(body);
        self->swap_space->used = 0;
        struct words frames = read_words(body, cursor_u64(body), self->swap_space);
        if (!body->overrun)
            deferred_add_frames(&self->deferred, trailer.tid, cookie, frames, self->visitor.sample,
                                self->visitor.context);
        break;
    }
    case RECORD_EXIT:
        if (collects_trace(self) && !trailer.guest)
            perf_trace_add_record(self->out.trace, record, &trailer);
        return has_trailer ? handle_sideband(self, record, &trailer) : CORRUPT;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        if (has_trailer && !trailer.guest && trailer.time && !collects_trace(self))
            deliver_switch(self, record->misc, &trailer);
        __attribute__((fallthrough));
    case RECORD_AUX:
    case RECORD_ITRACE_START:
    case RECORD_TEXT_POKE:
        if (collects_trace(self) && !trailer.guest)
            perf_trace_add_record(self->out.trace, record, &trailer);
        break;
    case RECORD_CGROUP:
        add_cgroup(self, body);
        break;
    case RECORD_LOST:
        deliver_lost(self, cursor_u64(body), &trailer);
        stats->lost_in_buffers = add_saturating(stats->lost_in_buffers, cursor_u64(body));
        break;
    case RECORD_LOST_SAMPLES:
        count_lost_samples(self, record, &trailer);
        break;
    case RECORD_THROTTLE:
    case RECORD_UNTHROTTLE:
        stats->throttles += record->type == RECORD_THROTTLE;
        if (self->out.header->events.list.count)
            throttling_add(&self->throttling, &self->out.header->events, record, &trailer,
                           &event_stats(self, trailer.event)->throttled);
        return NULL;
    default:
        return NULL;
    }
    return body->overrun ? CORRUPT : NULL;
}

/*
 * perf drains each CPU's buffer in turn and then writes FINISHED_ROUND. Every record after this one
 * therefore happened after the previous round was drained.
 */
static void finish_round(struct dispatcher *self)
{
    self->out.stats->has_rounds = true;
    if (self->out.header->is_directory)
        return;
    self->watermark = self->round_start_time;
    missing_records_end_round(&self->missing, self->latest_time);
    /* The time range of a corrupt part is known only at the end of the file. */
    if (!self->out.stats->corrupt_parts && self->visitor.watermark)
        self->visitor.watermark(self->visitor.context, self->watermark);
    self->round_start_time = self->latest_time;
    deferred_finish_round(&self->deferred);
}

static const char *handle_trace_data(struct dispatcher *self, struct record_stream *stream,
                                     struct raw_record *record)
{
    self->out.stats->aux_bytes = add_saturating(self->out.stats->aux_bytes, record->payload_size);
    if (collects_trace(self))
        perf_trace_add_data(self->out.trace, stream, record);
    return record->body.overrun ? CORRUPT : NULL;
}

static void stop_read_ahead(struct dispatcher *self)
{
    read_ahead_destroy(self->read_ahead);
    self->read_ahead = NULL;
    self->finds_inner_runs = false;
}

static void handle_header_record(struct dispatcher *self, struct record_stream *stream,
                                 struct raw_record *record)
{
    struct cursor body = record->body;
    if (!self->header_is_complete && header_record_changes_events(record->type)) {
        stop_read_ahead(self);
        announce_header_change(self);
    }
    bool is_valid =
        self->header_is_complete || header_record_read(self->out.header, stream, record);
    if (record->type == RECORD_AUXTRACE_INFO && collects_trace(self)) {
        struct cursor info = body;
        cursor_u32(&info); /* the kind of trace */
        perf_trace_read_info(self->out.trace, &info);
        is_valid &= !info.overrun;
    }
    if (!is_valid)
        corruption_log_add(self->out.header_corruption,
                           (struct corruption){.file = stream->source->name,
                                               .cause = CORRUPT,
                                               .offset = record->offset,
                                               .skipped = RECORD_HEADER_SIZE + body.left});
}

static bool is_known_tool_record(u32 type)
{
    return type >= FIRST_TOOL_RECORD && type <= LAST_KNOWN_TOOL_RECORD;
}

static bool is_sideband(u32 type)
{
    return type == RECORD_MMAP || type == RECORD_MMAP2 || type == RECORD_COMM ||
           type == RECORD_FORK || type == RECORD_KSYMBOL;
}

/* A garbled sample is still counted, but without its addresses, which could give any name. */
static void handle_garbled(struct dispatcher *self, struct raw_record *record)
{
    const struct perf_events *events = &self->out.header->events;
    struct perf_sample sample;
    struct cursor read_field;
    if (record->type != RECORD_SAMPLE || !resync_accepts(&self->resync, *record) ||
        sample_decode(events, &record->body, record->misc, self->swap_space, &sample,
                      &read_field)) {
        note_missing_records(self);
        return;
    }
    deliver(self, &(struct perf_sample){.stamp = {self->latest_time, self->out.stats->records},
                                        .period = sample.period,
                                        .event = sample.event,
                                        .pid = UNKNOWN_TASK,
                                        .tid = UNKNOWN_TASK,
                                        .cpu = UNKNOWN_CPU,
                                        .mode = MODE_USER});
}

static const char *handle(struct dispatcher *self, struct record_stream *stream,
                          struct raw_record *record)
{
    u32 type = record->type;
    if (type == RECORD_SAMPLE)
        return handle_sample(self, stream, record);
    if (type == RECORD_AUXTRACE)
        return handle_trace_data(self, stream, record);
    if (type != RECORD_MISSING && type <= LAST_KNOWN_KERNEL_RECORD) {
        const char *problem = handle_kernel_record(self, record);
        if (problem && is_sideband(type))
            note_missing_records(self);
        return problem;
    }

    if (type == RECORD_ID_INDEX || type == RECORD_THREAD_MAP || type == RECORD_CPU_MAP)
        self->out.stats->has_initial_state |= !self->out.stats->has_samples;
    if (type == RECORD_MISSING)
        note_missing_records(self);
    else if (!is_known_tool_record(type))
        self->out.stats->unknown_records++;
    else if (type == RECORD_FINISHED_ROUND)
        finish_round(self);
    else
        handle_header_record(self, stream, record);
    return NULL;
}

/* A prescan completes the header and, once the events are known, gathers their running times. */
static void prescan(struct dispatcher *self, struct record_stream *stream,
                    struct raw_record *record)
{
    const struct perf_events *events = &self->out.header->events;
    struct group_read *read = &self->leaders.read;
    if (is_known_tool_record(record->type))
        handle_header_record(self, stream, record);
    if ((self->out.header->is_pipe && !self->header_is_complete) || !events->list.count)
        return;

    struct perf_sample sample;
    struct cursor field;
    struct trailer trailer;
    if (record->type == RECORD_SAMPLE &&
        !sample_decode(events, &record->body, record->misc, self->swap_space, &sample, &field) &&
        field.left) {
        group_read_decode(read, events->list.items[sample.event].read_format, field);
        if (read->values.count && read->time_enabled)
            multiplexing_add_sample(self->out.multiplexing, events, &sample, read);
    } else if (record->type == RECORD_READ && sideband_split_trailer(events, record, &trailer)) {
        const struct perf_event *event = &events->list.items[trailer.event];
        cursor_u32(&record->body); /* pid */
        i32 tid = (i32)cursor_u32(&record->body);
        group_read_decode(read, event->read_format, record->body);
        if (read->time_enabled && !(event->sample_type & SAMPLE_READ))
            multiplexing_add_final_read(self->out.multiplexing, trailer.event, tid, read);
    }
}

static void finish_file(struct dispatcher *self, const struct record_stream *stream)
{
    /*
     * The other files of a directory continue, without the mappings that were cut off from this
     * one.
     */
    if (stream->is_cut_short && self->out.header->is_directory && !stream->range.unfinished)
        note_missing_records(self);
    missing_records_end_file(&self->missing, is_timed(self) && self->latest_time);
    self->out.stats->compressed |= stream->is_compressed;
    self->out.stats->is_unflushed |= stream->is_unflushed;
}

/* Is called after a file's first sample, by when the records that describe the events are read. */
static void try_read_ahead(struct dispatcher *self, const struct record_stream *stream)
{
    struct perf_header *header = self->out.header;
    u64 fields = header->events.sample_types, offset = 0;
    bool can_have_runs =
        (fields & SAMPLE_TIME) && !(fields & SAMPLE_READ) && !self->out.multiplexing->threads.count;
    /* Most of a file with a trace is no records at all. */
    bool can_read = stream->source->seekable && !header->swap && !HOST_IS_BIG_ENDIAN &&
                    !header->aux_kind &&
                    (stream->is_compressed || record_stream_tell(stream, &offset));
    struct pool *pool =
        can_have_runs && can_read && self->visitor.pool_for_runs
            ? self->visitor.pool_for_runs(self->visitor.context, stream->source->size)
            : NULL;
    if (pool && !header->run_events.list.count)
        perf_events_copy(&header->run_events, &header->events);
    bool has_runs = pool && header->run_events.list.count == header->events.list.count;
    self->finds_inner_runs = has_runs && stream->is_compressed;
    if (has_runs && !stream->is_compressed)
        self->read_ahead =
            read_ahead_create(pool, stream->source, &header->run_events, offset, stream->range.end);
    self->has_tried_read_ahead = true;
}

/* Does for all the samples of a run what handle_sample() does for one. */
static void handle_run(struct dispatcher *self, struct sample_run *run)
{
    struct perf_record_stats *stats = self->out.stats;
    run->records.position = stats->records + 1;
    stats->records += run->count;
    stats->has_samples = true;
    perf_record_stats_note_time(stats, run->earliest_time);
    perf_record_stats_note_time(stats, run->latest_time);
    missing_records_pass_many(&self->missing, run->first, run->last, run->is_out_of_order);
    self->latest_time = MAX(self->latest_time, run->latest_time);
    self->resync.is_among_events = false;
    self->visitor.sample_run(self->visitor.context, run);
}

static void handle_inner_run(struct dispatcher *self, struct record_stream *stream)
{
    struct span bytes;
    struct sample_run run;
    struct shared_window *window = record_stream_peek_inner(stream, &bytes);
    self->inner_totals.count = 0;
    if (!window || !sample_run_read(&run, &self->inner_totals, &self->out.header->run_events, bytes,
                                    bytes.size))
        return;
    run.window = window;
    run.totals = self->inner_totals.items;
    record_stream_skip_inner(stream, run.records.left);
    handle_run(self, &run);
}

/* Handles the runs that come next, if any, and then gives the record after them. */
static bool next_record(struct dispatcher *self, struct record_stream *stream,
                        struct raw_record *record)
{
    for (u64 offset; self->read_ahead && record_stream_tell(stream, &offset);) {
        struct sample_run *run = read_ahead_find(self->read_ahead, offset);
        if (!run)
            break;
        record_stream_skip(stream, run->records.left);
        handle_run(self, run);
    }
    if (self->finds_inner_runs)
        handle_inner_run(self, stream);
    return record_stream_next(stream, record);
}

static struct error *handle_records(struct dispatcher *self, struct record_stream *stream)
{
    const char *file = stream->source->name;
    u64 sideband_size = 0; /* unlike samples, these records stay in memory */
    for (struct raw_record record; next_record(self, stream, &record);) {
        size_t size = RECORD_HEADER_SIZE + record.body.left;
        if (record.type != RECORD_SAMPLE && record.type <= LAST_KNOWN_KERNEL_RECORD) {
            struct error *error = source_check_can_hold(stream->source, sideband_size += size);
            if (error)
                return error;
        }
        self->out.stats->records++;
        self->resync.is_among_events = record.type == RECORD_ATTR && !self->out.stats->has_samples;
        const char *problem = NULL;
        if (unlikely(record.is_garbled) && !self->is_prescan)
            handle_garbled(self, &record);
        else if (!self->is_prescan)
            problem = handle(self, stream, &record);
        else if (!record.is_garbled)
            prescan(self, stream, &record);
        if (unlikely(problem)) {
            corruption_log_add(self->out.corruption, (struct corruption){.file = file,
                                                                         .cause = problem,
                                                                         .offset = record.offset,
                                                                         .skipped = size});
        } else if (unlikely(record.type == RECORD_ATTR) && self->out.header->events.list.count) {
            problem = perf_events_check_newest(&self->out.header->events);
            if (problem)
                return error_create(ERROR_INPUT, file, "%s", problem);
        }
        if (unlikely(!self->has_tried_read_ahead) && record.type == RECORD_SAMPLE)
            try_read_ahead(self, stream);
    }
    return NULL;
}

struct error *dispatch_records(struct dispatcher *self, struct record_stream *stream)
{
    self->has_tried_read_ahead = false;
    struct error *error = handle_records(self, stream);
    stop_read_ahead(self);
    if (!error)
        finish_file(self, stream);
    return error;
}

void dispatcher_finish(struct dispatcher *self)
{
    if (!self->is_prescan) {
        leader_sampling_flush(&self->leaders);
        self->out.stats->has_scaled_weights |= self->leaders.has_scaled;
        deferred_flush(&self->deferred, self->visitor.sample, self->visitor.context);
        missing_records_finish(&self->missing);
        vec_foreach (range, &self->missing.ranges)
            deliver_sideband(self, &(struct perf_sideband){.stamp = range->start,
                                                           .kind = SIDEBAND_CORRUPTION,
                                                           .corruption = *range});
    }
    announce_header_change(self);
    perf_header_name_events(self->out.header);
}
