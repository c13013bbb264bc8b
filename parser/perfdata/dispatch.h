/*
 * Decodes each record and passes it to the visitor, the header, the trace or the record stats. A
 * corrupt record is skipped, and noted in the corruption log.
 */
#pragma once

#include "parser/perfdata/deferred.h"
#include "parser/perfdata/framing/missing_records.h"
#include "parser/perfdata/framing/stream.h"
#include "parser/perfdata/leader_sampling.h"
#include "parser/perfdata/read_ahead.h"
#include "parser/perfdata/record_stats.h"
#include "parser/perfdata/sample.h"
#include "parser/perfdata/trace.h"

/* What a dispatcher fills in. It borrows all of these. */
struct dispatch_outputs {
    struct perf_header *header;
    struct perf_record_stats *stats;
    struct corruption_log *corruption;
    struct corruption_log *header_corruption; /* for the records that belong to the header */
    struct perf_trace *trace;                 /* NULL if another pass fills it */
    struct multiplexing *multiplexing;        /* a prescan fills it, and later passes read it */
};

struct dispatcher {
    struct dispatch_outputs out;
    struct perf_visitor visitor; /* zeroed in a prescan; otherwise `sample` is always set */
    bool is_prescan;
    bool header_is_complete;

    struct swap_space *swap_space;
    struct resync resync;
    struct missing_records missing;
    struct throttling throttling;
    struct leader_sampling leaders;
    struct deferred_chains deferred;
    struct read_ahead *read_ahead; /* of the current file, or NULL */
    bool has_tried_read_ahead;     /* likewise */
    bool finds_inner_runs;         /* the file is compressed, so this thread finds its runs */
    run_totals inner_totals;
    u64 latest_time;           /* the latest time of any record so far */
    u64 watermark;             /* no record still to come is earlier */
    bool has_initial_mappings; /* some process was running before the recording began */
    u64 round_start_time;      /* the latest time when the last round ended */
};

/*
 * A NULL visitor makes the pass a prescan, which delivers nothing and only gathers the header and
 * the multiplexing times. `header_is_complete` says that an earlier pass has read the header's
 * records. The dispatcher must not be moved afterwards.
 */
void dispatcher_init(struct dispatcher *dispatcher, struct dispatch_outputs outputs,
                     const struct perf_visitor *visitor, bool header_is_complete);
void dispatcher_deinit(struct dispatcher *dispatcher);

/* Reads a stream to its end. Fails only on events whose samples cannot be understood. */
struct error *dispatch_records(struct dispatcher *dispatcher, struct record_stream *stream);

/* Delivers the samples that were held back, and then the time ranges of the corrupt parts. */
void dispatcher_finish(struct dispatcher *dispatcher);
