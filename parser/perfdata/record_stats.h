/* Counts, times and flags that one pass over a recording gathers while it delivers the records. */
#pragma once

#include "parser/perfdata/throttling.h"

/* The stats of one event. */
struct perf_event_stats {
    u64 lost_samples; /* from LOST_SAMPLES, where perf may repeat what LOST has reported */
    struct throttled_time throttled;
};

/* The stats of a whole recording. */
struct perf_record_stats {
    u64 records, unknown_records;
    u64 lost_in_buffers; /* LOST: records of any type that found the ring buffer full */
    u64 lost_by_hardware;
    u64 throttles;
    u64 aux_bytes;
    u64 first_time, last_time; /* of samples and trace; both 0 if none has a time */
    u64 first_sideband_time, last_sideband_time; /* of sideband records, or both 0 */
    u64 first_switch_time, last_switch_time;     /* of SWITCH records, or both 0 */
    u64 threads; /* those that were running at the start, and those forked later */
    bool compressed, has_rounds, has_off_cpu_totals, map_scan_timed_out;
    bool has_scaled_weights; /* for multiplexing */
    bool is_unflushed;       /* perf did not write the end of its compressed data */
    u64 corrupt_parts;       /* that were skipped, and may have held sideband records */

    /*
     * perf normally synthesizes records for the kernel and the running processes before the first
     * sample. With --tail-synthesize or --overwrite it does so after the last sample instead, and
     * `has_initial_state` stays false.
     */
    bool has_samples, has_initial_state;

    VEC(struct perf_event_stats) events; /* may be shorter than the header's list */
};

static inline void perf_record_stats_note_time(struct perf_record_stats *stats, u64 time)
{
    stats->first_time = stats->first_time ? MIN(stats->first_time, time) : time;
    stats->last_time = MAX(stats->last_time, time);
}

/* A recording without samples is timed by its context switches. */
static inline u64 perf_record_stats_start(const struct perf_record_stats *stats)
{
    return stats->first_time ? stats->first_time : stats->first_switch_time;
}

static inline u64 perf_record_stats_end(const struct perf_record_stats *stats)
{
    return stats->first_time ? stats->last_time : stats->last_switch_time;
}
