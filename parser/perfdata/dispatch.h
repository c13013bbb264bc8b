/*
 * Sends each record where it belongs: to the visitor, into the header, or into the census of what
 * was seen. The dispatcher borrows all those. A corrupt record goes to the damage log, and is
 * skipped.
 */
#pragma once

#include "parser/perfdata/deferred.h"
#include "parser/perfdata/perfdata.h"
#include "parser/perfdata/sample.h"

struct dispatcher {
    /* Set by the caller before dispatcher_init(). */
    struct perf_header *header;
    bool header_is_complete; /* from an earlier reading */
    struct perf_census *census;
    struct damage_log *damage;
    struct perf_trace *trace; /* or NULL, if an earlier reading has filled it */
    const struct perf_visitor *visitor;

    struct swap_space *swap_space;
    struct counters counters;
    struct deferred_chains deferred;
    u64 latest_time;      /* on any record so far */
    u64 round_start_time; /* what that was when the last round ended */
};

void dispatcher_init(struct dispatcher *dispatcher);
void dispatcher_deinit(struct dispatcher *dispatcher);

/* Reads a stream to its end. Fails only on events whose samples cannot be understood. */
struct error *dispatch_records(struct dispatcher *dispatcher, struct record_stream *stream);

/* Delivers what was held back. */
void dispatcher_finish(struct dispatcher *dispatcher);
