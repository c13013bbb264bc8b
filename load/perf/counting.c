#include "load/perf/counting.h"

/* One thread reads, and cannot feed more than this. Each further one only adds an aggregator to
 * merge. */
#define COUNTER_LIMIT 4

#define WAITING_BATCH_LIMIT 16

/* A space in which no address has a name, for this cause. */
static u32 unknown_space(struct symbolizer *symbolizer, enum cause cause)
{
    struct mapping all = {0, UINT64_MAX, 0, symbolizer_unknown_code(symbolizer, cause)};
    return address_space_map(&symbolizer->tasks.spaces, EMPTY_ADDRESS_SPACE, all);
}

void counting_init(struct counting *self, const struct load_options *options,
                   const struct perf_header *header, struct symbolizer *symbolizer)
{
    *self = (struct counting){.options = options, .header = header, .symbolizer = symbolizer};
    pthread_mutex_init(&self->lock, NULL);
    self->doubts.tasks = &symbolizer->tasks;
    self->doubts.unknown_code = symbolizer_unknown_code(symbolizer, CAUSE_MAPPING_IN_DOUBT);
    symbolizer->tasks.unknown_before_exec = unknown_space(symbolizer, CAUSE_BEFORE_EXEC);
    symbolizer->tasks.unknown_after_exit = unknown_space(symbolizer, CAUSE_AFTER_EXIT);
}

void counting_release_batches(struct counting *self)
{
    while (self->spare) {
        struct batch *batch = self->spare;
        self->spare = batch->next;
        free(batch);
    }
}

void counting_deinit(struct counting *self)
{
    counting_release_batches(self);
    vec_foreach (aggregator, &self->idle)
        aggregator_destroy(*aggregator);
    vec_deinit(&self->idle);
    vec_deinit(&self->waiting);
    doubts_deinit(&self->doubts);
    pthread_mutex_destroy(&self->lock);
}

struct batch *counting_take_batch(struct counting *self)
{
    pthread_mutex_lock(&self->lock);
    struct batch *batch = self->spare;
    if (batch)
        self->spare = batch->next;
    pthread_mutex_unlock(&self->lock);

    if (!batch)
        batch = mem_alloc(1, sizeof *batch);
    batch_clear(batch);

    return batch;
}

void counting_discard(struct counting *self, struct batch *batch)
{
    pthread_mutex_lock(&self->lock);
    batch->next = self->spare;
    self->spare = batch;
    pthread_mutex_unlock(&self->lock);
}

/* Counts batches until no more than `left` are waiting. The lock is held around it. */
static void count_waiting(struct counting *self, size_t left)
{
    /* The aggregator that was put down last is probably this thread's own, and still in its cache.
     */
    struct aggregator *aggregator = NULL;
    while (self->waiting.count > left) {
        struct batch *batch = self->waiting.items[--self->waiting.count];
        if (!aggregator && self->idle.count)
            aggregator = self->idle.items[--self->idle.count];
        pthread_mutex_unlock(&self->lock);
        if (!aggregator)
            aggregator = aggregator_create(self->options, self->header, self->symbolizer);
        aggregator_add_batch(aggregator, batch, self->window, &self->doubts);
        counting_discard(self, batch);
        pthread_mutex_lock(&self->lock);
    }
    if (aggregator)
        vec_push(&self->idle, aggregator);
}

static void run_counter(void *argument)
{
    struct counting *self = argument;
    pthread_mutex_lock(&self->lock);
    count_waiting(self, 0);
    self->counters--;
    pthread_mutex_unlock(&self->lock);
}

void counting_submit(struct counting *self, struct batch *batch)
{
    pthread_mutex_lock(&self->lock);
    vec_push(&self->waiting, batch);
    bool needs_counter = self->counters < MIN(pool_threads(self->options->pool), COUNTER_LIMIT);
    self->counters += needs_counter;
    pthread_mutex_unlock(&self->lock);
    if (needs_counter)
        pool_submit(self->options->pool, &self->jobs, run_counter, self);
}

void counting_throttle(struct counting *self)
{
    pthread_mutex_lock(&self->lock);
    count_waiting(self, WAITING_BATCH_LIMIT);
    pthread_mutex_unlock(&self->lock);
}

void counting_wait(struct counting *self)
{
    pool_wait(self->options->pool, &self->jobs);
}
