/*
 * An aggregator sums the samples that one worker thread is given, by stack and sample key.
 * Aggregators share no mutable state, and are merged into the profile at the end.
 */
#pragma once

#include "load/options.h"
#include "load/perf/branch_aggregator.h"
#include "load/perf/corruption/suspect_maps.h"
#include "load/perf/derived/derivation.h"
#include "load/perf/labels/sample_keys.h"
#include "load/perf/sample_batch.h"
#include "load/perf/stacks/stack_builder.h"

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
    u64 period;
    u32 row;
};

struct aggregator {
    const struct load_options *options;
    struct stack_builder builder;
    struct sample_keys sample_keys;
    struct sample_batch_reader reader;
    TABLE(struct aggregator_row) rows;
    VEC(struct aggregator_sample) timeline;
    struct branch_aggregator branches;

    /* For waits and durations. These keys have the id of a label set, which no filter has seen. */
    u32 number;
    struct derivation *derivation;
    TABLE(struct aggregator_key) referenced;
    thread_record_list records; /* of the batch in hand */
};

typedef VEC(struct aggregator *) aggregator_list;

/* Everything that it is given is borrowed. */
struct aggregator *aggregator_create(const struct load_options *options,
                                     struct label_sources sources, struct symbolizer *symbolizer,
                                     struct derivation *derivation, u32 number);
void aggregator_destroy(struct aggregator *aggregator);

/* Whether the branch stacks of this event's samples are of any use. */
static inline bool plan_uses_branches(const struct load_plan *plan, const struct perf_event *event)
{
    return plan->branches.edges || perf_event_has_lbr_stack(event) ||
           perf_event_has_calls_and_returns(event);
}

/* All sideband records up to the batch's latest time must have been applied to the symbolizer. */
void aggregator_add_batch(struct aggregator *aggregator, const struct sample_batch *batch,
                          struct time_window window, const struct suspect_maps *suspects);

/* Frees what only aggregator_add_batch() needs, so that the later stages can use the memory. */
void aggregator_end_counting(struct aggregator *aggregator);

/* A sample that has a thread's labels at some time, and no stack. */
sample_ref aggregator_add_stackless(struct aggregator *aggregator, i32 pid, i32 tid, i32 cpu,
                                    u64 time);
