/*
 * Sends each record where it belongs: to the visitor, into the header, or into the record stats of
 * what was seen. The dispatcher borrows all those. A corrupt record goes to the corruption log, and
 * is skipped.
 */
#pragma once

#include "parser/perfdata/deferred.h"
#include "parser/perfdata/framing/lost_records.h"
#include "parser/perfdata/perfdata.h"
#include "parser/perfdata/sample.h"

struct dispatcher {
    /* Set by the caller before dispatcher_init(). */
    struct perf_header *header;
    bool header_is_complete; /* from an earlier reading */
    struct perf_record_stats *record_stats;
    struct corruption_log *corruption;
    struct corruption_log *header_corruption; /* for faults in records that go into the header */
    struct perf_trace *trace;                 /* or NULL, if another reading fills it */
    struct multiplexing *multiplexing;
    const struct perf_visitor
        *visitor; /* or NULL in a survey, which fills only the last and the header */

    struct perf_visitor calls; /* the visitor, with a function for samples in any case; or zeroed */
    struct swap_space *swap_space;
    struct resync resync;
    struct lost_records lost;
    struct throttling throttling;
    struct counters counters;
    struct deferred_chains deferred;
    u64 latest_time;           /* on any record so far */
    u64 watermark;             /* nothing still to come is earlier */
    bool has_initial_mappings; /* of some process that was running before the file began */
    u64 round_start_time;      /* the latest time when the last round ended */
};

void dispatcher_init(struct dispatcher *dispatcher);
void dispatcher_deinit(struct dispatcher *dispatcher);

/* Reads a stream to its end. Fails only on events whose samples cannot be understood. */
struct error *dispatch_records(struct dispatcher *dispatcher, struct record_stream *stream);

/* Delivers what was held back. */
void dispatcher_finish(struct dispatcher *dispatcher);
