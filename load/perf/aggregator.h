/* What one thread has counted. Aggregators share nothing that changes, and are merged at the end.
 */
#pragma once

#include "load/load.h"
#include "load/perf/batch.h"
#include "load/perf/branch_aggregator.h"
#include "load/perf/doubts.h"
#include "load/perf/stacks/stack_builder.h"

/* Who was sampled, by which event. Ids that the command has no use for are -1. */
struct sample_key {
    struct sample_key_ids {
        u32 event;
        u32 comm;    /* among the symbolizer's, or NO_ID */
        i32 unnamed; /* without a comm: the tid, or for a guest the pid of its machine */
        i32 is_guest;
        i32 pid, tid, cpu;
    } key;
    char *made_up_name;           /* for one without a comm */
    bool has_been_filtered, kept; /* by the filter on names */
};

struct aggregator_key {
    struct raw_stack stack;
    u32 sample_key;
};

struct aggregator_row {
    struct aggregator_key key;
    struct weight weight;
};

struct aggregator_sample {
    struct perf_stamp stamp;
    struct aggregator_key key;
    u64 period;
};

struct aggregator {
    const struct load_options *options;
    struct stack_builder builder;
    TABLE(struct sample_key) sample_keys;
    u32 last_sample_key;
    struct batch_reader reader;
    TABLE(struct aggregator_row) rows;
    VEC(struct aggregator_sample) timeline;
    struct branch_aggregator branches;
};

struct aggregator *aggregator_create(const struct load_options *options,
                                     const struct perf_header *header,
                                     struct symbolizer *symbolizer);
void aggregator_destroy(struct aggregator *aggregator);

/* The symbolizer must have been told of all that happened up to the batch's latest time. */
void aggregator_add_batch(struct aggregator *aggregator, const struct batch *batch,
                          struct time_window window, const struct doubts *doubts);

/* NO_ID if the filter on names drops it. Only the sample's event and ids are read. */
u32 aggregator_sample_key(struct aggregator *aggregator, const struct perf_sample *sample,
                          u32 comm);

const char *aggregator_comm(const struct aggregator *aggregator,
                            const struct sample_key *sample_key);
