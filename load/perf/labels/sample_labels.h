/*
 * The labels that a recording's samples can have, besides `comm`. While samples are counted, a
 * label's value is one number. It is turned into text, if need be, once for each distinct value.
 * A new label is a row in the table of sample_labels.c.
 */
#pragma once

#include "load/perf/labels/processes.h"
#include "parser/perfdata/perfdata.h"
#include "profile/profile.h"

/* What `read` gives for a sample that does not have the label. */
#define NO_LABEL_VALUE INT64_MIN

/* What labels are read from, besides the sample. None of it changes while samples are counted. */
struct label_sources {
    const struct perf_header *header;
    const struct tasks *tasks;
    const struct processes *processes;
};

struct sample_label {
    const char *key;
    u64 field;          /* the bit of sample_type that records it */
    const char *remedy; /* for a recording without that bit */
    bool is_opt_in;
    bool is_per_thread; /* it depends only on the pid, tid and CPU, so a trace has it too */

    bool needs_payload; /* it reads a field that a batch copies only on request */

    /* Whether the recording has it, if `field` does not tell. May be NULL. */
    bool (*is_recorded)(const struct perf_header *header);

    i64 (*read)(const struct label_sources *sources, const struct perf_sample *sample);

    /* Returns the text of a value, which the caller frees. A numeric label has no such function. */
    char *(*format)(const struct label_sources *sources, i64 value);
};

extern const struct sample_label sample_labels[];
extern const size_t sample_label_count;

/* NULL if the key is not in the table. */
const struct sample_label *sample_label_named(const char *key);

/* Tells the profile which labels its newest input has, and how to record the others. */
void declare_sample_labels(struct profile *profile, const struct perfdata *data);
