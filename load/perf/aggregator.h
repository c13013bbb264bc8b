/* What one thread has counted. Tallies share nothing that changes, and are merged at the end. */
#pragma once

#include "load/load.h"
#include "load/perf/batch.h"
#include "load/perf/branch_aggregator.h"
#include "load/perf/doubts.h"
#include "load/perf/stacks/stack_builder.h"

/* Who was sampled, by which event. Ids that the command has no use for are -1. */
struct subject {
    struct subject_key {
        u32 event;
        u32 comm;    /* among the symbolizer's, or NO_ID */
        i32 unnamed; /* without a comm: the tid, or for a guest the pid of its machine */
        i32 is_guest;
        i32 pid, tid, cpu;
    } key;
    char *made_up_name; /* for one without a comm */
    bool judged, kept;  /* by the filter on names */
};

struct tally_key {
    struct raw_stack stack;
    u32 subject;
};

struct tally_row {
    struct tally_key key;
    struct weight weight;
};

struct tally_moment {
    struct perf_stamp stamp;
    struct tally_key key;
    u64 period;
};

struct tally {
    const struct load_options *options;
    struct stack_builder builder;
    TABLE(struct subject) subjects;
    u32 last_subject;
    struct batch_reader reader;
    TABLE(struct tally_row) rows;
    VEC(struct tally_moment) timeline;
    struct branch_tally branches;
};

struct tally *tally_create(const struct load_options *options, const struct perf_header *header,
                           struct symbolizer *symbolizer);
void tally_destroy(struct tally *tally);

/* The symbolizer must have been told of all that happened up to the batch's latest time. */
void tally_add_batch(struct tally *tally, const struct batch *batch, struct time_window window,
                     const struct doubts *doubts);

/* NO_ID if the filter on names drops it. Only the sample's event and ids are read. */
u32 tally_subject(struct tally *tally, const struct perf_sample *sample, u32 comm);

const char *tally_comm(const struct tally *tally, const struct subject *subject);
