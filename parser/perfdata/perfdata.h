/*
 * Reads a perf.data in any of its containers, and delivers typed records.
 *
 *     struct perfdata data;
 *     error = perfdata_open(&data, &container, &source);
 *     if (!error)
 *         error = perfdata_read(&data, &visitor);
 *     perfdata_close(&data);
 *
 * Corruption is no error: what is sound is delivered, and `corruption` says what was not.
 */
#pragma once

#include "parser/perfdata/framing/container.h"
#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/header/header.h"
#include "parser/perfdata/multiplexing.h"
#include "parser/perfdata/throttling.h"
#include "parser/perfdata/trace.h"

/* What one reading found of an event besides its samples. */
struct perf_event_record_stats {
    u64 lost_samples; /* LOST_SAMPLES, in which perf may sum up the buffers' losses again */
    struct throttled_time throttled;
};

/* What one reading came across besides samples and changes. */
struct perf_record_stats {
    u64 records, unknown_records;
    u64 lost_in_buffers; /* LOST: records of any type that found the ring buffer full */
    u64 lost_by_hardware;
    u64 throttles;
    u64 aux_bytes;
    u64 first_time, last_time; /* of samples and trace; both 0 if none has a time */
    u64 first_sideband_time, last_sideband_time; /* likewise of sideband records */
    u64 threads; /* those that were there at the start, and those that were born */
    bool compressed, has_rounds, has_made_up_times, map_scan_timed_out;
    bool has_scaled_weights; /* for multiplexing */
    bool is_unflushed;       /* perf did not write the end of its compressed data */
    u64 losses; /* corrupt parts that were skipped, and may have held sideband records */

    /*
     * perf describes the kernel and the running processes before its first sample. If it has not
     * done so by then, it will after its last, as --tail-synthesize and --overwrite ask.
     */
    bool has_samples, has_initial_state;

    VEC(struct perf_event_record_stats) events; /* may be shorter than the header's list */
};

static inline void perf_record_stats_note_time(struct perf_record_stats *record_stats, u64 time)
{
    record_stats->first_time =
        record_stats->first_time ? MIN(record_stats->first_time, time) : time;
    record_stats->last_time = MAX(record_stats->last_time, time);
}

struct perfdata {
    struct perf_header header;
    struct perf_record_stats record_stats;
    struct corruption_log corruption;
    struct perf_trace trace; /* complete after the first reading */

    struct container *container;
    struct source *source;
    struct record_range records;
    unsigned readings;
    bool header_is_complete;
    struct multiplexing multiplexing;
    struct source pipe_copy; /* `source` points to it, if there is one */
};

/* Whether these first bytes of a file are a recording's. */
bool perfdata_recognises(struct span start);

/* `source` is the container's main file, unread. Both are borrowed until perfdata_close(). */
struct error *perfdata_open(struct perfdata *data, struct container *container,
                            struct source *source);
void perfdata_close(struct perfdata *data);

/* If the source is seekable, this can be called again and delivers the same records. */
struct error *perfdata_read(struct perfdata *data, const struct perf_visitor *visitor);
