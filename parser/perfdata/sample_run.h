/*
 * A run is a series of adjacent SAMPLE records that are sound and stand alone: none is a group
 * read, waits for a deferred call chain or lacks a time. All that the order of the file decides
 * about such samples is their positions. So a run is delivered as a whole, with a summary, and any
 * thread can decode it later.
 */
#pragma once

#include "parser/perfdata/framing/missing_records.h"
#include "parser/perfdata/framing/shared_window.h"
#include "parser/perfdata/sample.h"

/* The samples of a run that are yet to be decoded. */
struct run_records {
    const u8 *at;
    u64 position; /* of the first */
    size_t left;  /* in bytes */
};

/* Adjacent samples of one event. */
struct run_total {
    u32 event;
    u32 samples;
    u64 period;
};

struct sample_run {
    struct shared_window *window; /* take a reference to it in order to keep `records` */
    struct run_records records;
    u64 offset; /* in the file, if the window is mapped */

    u32 count;
    bool has_kernel_samples;
    bool is_out_of_order;
    u64 earliest_time, latest_time;
    struct timed_record first, last;
    const struct run_total *totals; /* an event can have several */
    size_t total_count;
};

typedef VEC(struct run_total) run_totals;

/*
 * Reads the run at the start of `bytes`, up to the last sample that begins before `limit`. Returns
 * false if there is none. Otherwise it appends to `totals`, and the caller is to set the run's
 * `window`, `offset` and `totals`.
 */
bool sample_run_read(struct sample_run *run, run_totals *totals, const struct perf_events *events,
                     struct span bytes, size_t limit);

/* Returns false at the end. The sample borrows from the window, and its arrays are aligned. */
bool run_records_next(struct run_records *records, const struct perf_events *events,
                      struct perf_sample *sample);
