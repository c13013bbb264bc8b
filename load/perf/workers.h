/*
 * Hands batches of samples to the pool's threads. A thread takes an idle aggregator, or
 * creates one, and has it to itself until it stops counting. Batches are counted in any order.
 *
 * The thread that reads the recording drives the workers. They own their aggregators and the
 * submitted batches, and borrow the arguments of workers_init().
 */
#pragma once

#include "load/perf/aggregator.h"
#include "load/perf/stacks/dwarf_preload.h"
#include "load/perf/stacks/frame_union.h"

struct workers {
    const struct load_options *options;
    const struct perf_header *header;
    struct symbolizer *symbolizer;

    /* The workers read these three, so they may be changed only after workers_wait(). */
    struct time_window window;
    struct suspect_maps suspects;
    struct processes processes;

    struct derivation derivation;
    struct dwarf_preload preload;
    struct frame_union frames; /* empty until counting is over */
    struct job_group jobs;
    u64 limit; /* how many threads may count at once */
    atomic_uint aggregator_count;

    pthread_mutex_t lock;        /* guards the fields below */
    aggregator_list aggregators; /* those not in use; after workers_wait(), all of them */
    VEC(struct sample_batch *) waiting;
    unsigned running;           /* jobs that have been submitted and have not finished */
    struct sample_batch *spare; /* a list of discarded batches, for reuse */
};

void workers_init(struct workers *workers, const struct load_options *options,
                  const struct perf_header *header, struct symbolizer *symbolizer);
void workers_deinit(struct workers *workers);

/* A new aggregator, which is not yet in `aggregators`. Any thread may call this. */
struct aggregator *workers_create_aggregator(struct workers *workers);

/* Discards all that has been counted. */
void workers_reset(struct workers *workers);

/* Allows as many workers as pay for this many bytes, if the reading can keep them busy. */
void workers_scale_to(struct workers *workers, u64 size);

/* Returns an empty batch, which the caller must later discard or submit. */
struct sample_batch *workers_take_batch(struct workers *workers);
void workers_discard(struct workers *workers, struct sample_batch *batch);
void workers_submit(struct workers *workers, struct sample_batch *batch);

/*
 * Makes the calling thread count batches until those that are waiting take about `size` bytes,
 * beyond one for each worker.
 */
void workers_throttle(struct workers *workers, size_t size);

/* Helps to count until all batches are done. The symbolizer may then be changed. */
void workers_wait(struct workers *workers);

/* Frees the spare batches and the aggregators' caches. Counting again needs workers_reset(). */
void workers_end_counting(struct workers *workers);
