/*
 * A run is a series of adjacent SAMPLE records that are sound and stand alone: none is a group
 * read, waits for a deferred call chain or lacks a time. All that the order of the file decides
 * about such samples is their positions. So a run is delivered as a whole, with a summary, and any
 * thread can decode it later.
 */
#pragma once

#include "parser/perfdata/framing/mapped_part.h"
#include "parser/perfdata/framing/missing_records.h"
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
    struct mapped_part *part; /* take a reference to it in order to keep `records` */
    struct run_records records;
    u64 offset; /* in the file */

    u32 count;
    bool has_kernel_samples;
    bool is_out_of_order;
    u64 earliest_time, latest_time;
    struct timed_record first, last;
    const struct run_total *totals; /* an event can have several */
    size_t total_count;
};

/*
 * Decodes the record at the start of `bytes`, and returns its size. Returns 0 unless it is a sample
 * that can be part of a run.
 */
size_t sample_decode_for_run(const struct perf_events *events, struct span bytes,
                             struct perf_sample *sample);

/* Returns false at the end. The sample borrows from the mapped part, and its arrays are aligned. */
bool run_records_next(struct run_records *records, const struct perf_events *events,
                      struct perf_sample *sample);
