/*
 * A sample key is a small id for everything that a sample is grouped by, apart from its stack: its
 * event, and the labels that the plan asks for. The filter is applied here too, once for each
 * distinct combination of the labels that it tests. Each worker thread has its own keys.
 */
#pragma once

#include "load/options.h"
#include "load/perf/sample_labels.h"

struct sample_keys {
    const struct filter *filter;
    const struct perf_header *header;
    const struct interner *comms;

    VEC(const struct sample_label *) labels; /* the plan's, then the filter's others */
    size_t planned_count;
    u64 varying_fields; /* sample_type bits of the labels that can vary within one thread */

    struct interner keys;     /* of `struct sample_key`, with the planned labels */
    struct interner filtered; /* the same, with all of `labels` */
    VEC(u32) key_of;          /* indexed like `filtered`; NO_ID if the filter drops it */
    u32 last;                 /* the previous sample's id in `filtered` */
    struct sample_key *scratch;
};

/* `comms` has the names of threads. All three arguments are borrowed. */
void sample_keys_init(struct sample_keys *keys, const struct load_options *options,
                      const struct perf_header *header, const struct interner *comms);
void sample_keys_deinit(struct sample_keys *keys);

/* `comm` is in `comms`, or NO_ID. Returns NO_ID if the filter drops the sample. */
u32 sample_keys_find(struct sample_keys *keys, const struct perf_sample *sample, u32 comm);

/* The same for a thread by itself, which has only the labels that follow from its ids. */
u32 sample_keys_find_thread(struct sample_keys *keys, i32 pid, i32 tid, i32 cpu, u32 comm);

/*
 * Adds a context to the profile for each key. `events` has the profile's id for each event of the
 * recording. Returns a row key without a stack for each sample key; the caller frees them.
 */
struct row_key *sample_keys_merge(const struct sample_keys *keys, struct profile *profile,
                                  const u32 *events, const struct load_plan *plan);
