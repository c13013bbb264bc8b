/* Hands batches of samples to the pool's threads, each of which counts into an aggregator of its
 * own. */
#pragma once

#include "load/perf/aggregator.h"

typedef VEC(struct aggregator *) aggregator_list;

struct counting {
    const struct load_options *options;
    const struct perf_header *header;
    struct symbolizer *symbolizer;
    struct time_window window; /* may be changed only after counting_wait() */
    struct doubts doubts;      /* likewise */
    struct job_group jobs;

    pthread_mutex_t lock; /* guards the rest */
    aggregator_list idle; /* after counting_wait(), all of them */
    VEC(struct batch *) waiting;
    unsigned counters; /* jobs that are counting, or about to */
    struct batch *spare;
};

void counting_init(struct counting *counting, const struct load_options *options,
                   const struct perf_header *header, struct symbolizer *symbolizer);
void counting_deinit(struct counting *counting);

/* An empty batch, to be given back through one of the next two. */
struct batch *counting_take_batch(struct counting *counting);
void counting_discard(struct counting *counting, struct batch *batch);
void counting_submit(struct counting *counting, struct batch *batch);

/* Helps out until only a few batches are waiting. */
void counting_throttle(struct counting *counting);

/* Helps out until all are counted. Then the symbolizer may be changed. */
void counting_wait(struct counting *counting);

/* Frees the batches, once no more will be needed. */
void counting_release_batches(struct counting *counting);
