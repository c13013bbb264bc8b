/*
 * A sample key is a small id for everything that a sample is grouped by, apart from its stack: its
 * event, and the labels that the plan asks for. The filter is applied here too, once for each
 * distinct combination of the labels that it tests. Each worker thread has its own keys.
 */
#pragma once

#include "load/options.h"
#include "load/perf/labels/fields.h"
#include "load/perf/labels/sample_labels.h"

/* Reads one label: by its row in the table, or else as the field of a tracepoint. */
struct label_reader {
    const char *key;
    const struct sample_label *row;
    struct field_finder finder;
};

struct sample_keys {
    const struct filter *filter;
    struct label_sources sources;

    VEC(struct label_reader) labels; /* the plan's, then the filter's others */
    size_t planned_count;
    u64 varying_fields; /* sample_type bits of the labels that can vary within one thread */
    struct interner field_texts;
    bool keeps_all_fields;
    struct field_sets field_sets;

    struct interner keys;       /* of `struct sample_key`, with the planned labels */
    struct interner label_sets; /* the same, with all of `labels`, and before the filter */
    VEC(u32) key_of;            /* by label set; NO_ID if the filter drops it */
    u32 last_set;               /* that of the sample that was last looked up */
    struct sample_key *scratch;
};

/* The options and the sources are borrowed. */
void sample_keys_init(struct sample_keys *keys, const struct load_options *options,
                      struct label_sources sources);
void sample_keys_deinit(struct sample_keys *keys);

/* Whether the options use a label that is read from a sample's payload. */
bool options_need_payload(const struct load_options *options);

/* `comm` is among the tasks' comms, or NO_ID. Returns NO_ID if the filter drops the sample. */
u32 sample_keys_find(struct sample_keys *keys, const struct perf_sample *sample, u32 comm);

/* The same for a thread by itself, which has only the labels that follow from its ids. */
u32 sample_keys_find_thread(struct sample_keys *keys, i32 pid, i32 tid, i32 cpu, u32 comm);

/* The labels of a label set, with the comm first. The list owns its texts. */
raw_label_list sample_keys_format(const struct sample_keys *keys, u32 label_set);
void sample_keys_release_labels(raw_label_list *labels);

/*
 * Adds a context to the profile for each key. `events` has the profile's id for each event of the
 * recording. Returns a row key without a stack for each sample key; the caller frees them.
 */
struct row_key *sample_keys_merge(const struct sample_keys *keys, struct profile *profile,
                                  const u32 *events, const struct load_plan *plan);
