/*
 * Leader sampling (`perf record -e '{a,b}:S'`). One record then carries the running total of each
 * event in the group, and stands for one sample of each, weighed by how much its total has grown.
 * An id's records all pass through one ring buffer, so the file has them in order; or, with
 * --overwrite, in runs that each go backwards.
 */
#pragma once

#include "parser/perfdata/event.h"
#include "parser/perfdata/record.h"

struct counter_total {
    struct counter_key {
        u64 id;
        i64 tid; /* where each thread counts for itself */
    } key;
    u64 value; /* of the last sample in the file */

    /* Backwards, a sample has to wait for the next to know its weight. */
    struct perf_sample *waiting;
    u64 before_run, top_of_run;
};

/* Zeroed: nothing has been counted. */
struct counters {
    TABLE(struct counter_total) totals;
};

void counters_deinit(struct counters *counters);

typedef void sample_fn(void *context, const struct perf_sample *sample);

/* Calls `emit` for each event in the READ field that has counted anything since its last sample. */
void counters_split(struct counters *counters, const struct perf_events *events,
                    const struct perf_sample *leader, struct cursor field, sample_fn *emit,
                    void *context);

/* Emits the samples that are still waiting. */
void counters_flush(struct counters *counters, sample_fn *emit, void *context);
