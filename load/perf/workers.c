#include "load/perf/workers.h"

/* One reading thread cannot keep more workers busy than this. */
#define FIRST_WORKERS 4

/* A worker's aggregator takes memory and learns the common stacks for itself, which must pay. */
#define BYTES_PER_WORKER (8 * MIB)
#define BYTES_PER_UNWINDING_WORKER (16 * MIB) /* copies of the stack make each sample larger */

/* Returns an address space in which every address is unnamed for the given cause. */
static u32 unknown_space(struct symbolizer *symbolizer, enum cause cause)
{
    struct mapping all = {.end = UINT64_MAX, .owner = symbolizer_unknown_code(symbolizer, cause)};
    return address_space_map(&symbolizer->tasks.spaces, EMPTY_ADDRESS_SPACE, all);
}

struct aggregator *workers_create_aggregator(struct workers *self)
{
    struct label_sources sources = {self->header, &self->symbolizer->tasks, &self->processes};
    return aggregator_create(self->options, sources, self->symbolizer, &self->derivation,
                             atomic_fetch_add(&self->aggregator_count, 1));
}

static sample_ref add_stackless(void *context, i32 pid, i32 tid, i32 cpu, u64 time)
{
    struct workers *self = context;
    if (!self->aggregators.count)
        vec_push(&self->aggregators, workers_create_aggregator(self));
    return aggregator_add_stackless(self->aggregators.items[0], pid, tid, cpu, time);
}

void workers_init(struct workers *self, const struct load_options *options,
                  const struct perf_header *header, struct symbolizer *symbolizer)
{
    *self = (struct workers){
        .options = options, .header = header, .symbolizer = symbolizer, .limit = FIRST_WORKERS};
    pthread_mutex_init(&self->lock, NULL);
    dwarf_preload_init(&self->preload, symbolizer, options->pool);
    derivation_init(&self->derivation, options, header, &self->window, add_stackless, self);
    if (options_name_label(options, DATA_OBJECT_KEY) ||
        options_name_label(options, DATA_SYMBOL_KEY))
        self->processes.data_maps = data_maps_create(symbolizer);
    suspect_maps_init(&self->suspects, &symbolizer->tasks,
                      symbolizer_unknown_code(symbolizer, CAUSE_SUSPECT_MAPPING));
    symbolizer->tasks.unknown_before_exec = unknown_space(symbolizer, CAUSE_BEFORE_EXEC);
    symbolizer->tasks.unknown_after_exit = unknown_space(symbolizer, CAUSE_AFTER_EXIT);
}

static void release_batches(struct workers *self)
{
    while (self->spare) {
        struct sample_batch *batch = self->spare;
        self->spare = batch->next;
        sample_batch_destroy(batch);
    }
}

void workers_end_counting(struct workers *self)
{
    release_batches(self);
    vec_foreach (aggregator, &self->aggregators)
        aggregator_end_counting(*aggregator);
}

void workers_reset(struct workers *self)
{
    vec_foreach (aggregator, &self->aggregators)
        aggregator_destroy(*aggregator);
    self->aggregators.count = 0;
    atomic_store(&self->aggregator_count, 0);
    frame_union_deinit(&self->frames);
    derivation_reset(&self->derivation);
}

void workers_deinit(struct workers *self)
{
    dwarf_preload_deinit(&self->preload);
    release_batches(self);
    vec_foreach (aggregator, &self->aggregators)
        aggregator_destroy(*aggregator);
    vec_deinit(&self->aggregators);
    frame_union_deinit(&self->frames);
    vec_deinit(&self->waiting);
    suspect_maps_deinit(&self->suspects);
    processes_deinit(&self->processes);
    derivation_deinit(&self->derivation);
    pthread_mutex_destroy(&self->lock);
}

struct sample_batch *workers_take_batch(struct workers *self)
{
    pthread_mutex_lock(&self->lock);
    struct sample_batch *batch = self->spare;
    if (batch)
        self->spare = batch->next;
    pthread_mutex_unlock(&self->lock);

    return batch ? batch : sample_batch_create();
}

void workers_discard(struct workers *self, struct sample_batch *batch)
{
    sample_batch_clear(batch);
    pthread_mutex_lock(&self->lock);
    batch->next = self->spare;
    self->spare = batch;
    pthread_mutex_unlock(&self->lock);
}

/* Counts batches until no more than `left` are waiting. The caller holds the lock. */
static void count_waiting(struct workers *self, size_t left)
{
    /* The aggregator that was returned last is probably this thread's, and still in its cache. */
    struct aggregator *aggregator = NULL;
    while (self->waiting.count > left) {
        struct sample_batch *batch = self->waiting.items[--self->waiting.count];
        if (!aggregator && self->aggregators.count)
            aggregator = self->aggregators.items[--self->aggregators.count];
        pthread_mutex_unlock(&self->lock);
        if (!aggregator)
            aggregator = workers_create_aggregator(self);
        aggregator_add_batch(aggregator, batch, self->window, &self->suspects);
        workers_discard(self, batch);
        pthread_mutex_lock(&self->lock);
    }
    if (aggregator)
        vec_push(&self->aggregators, aggregator);
}

static void run_worker(void *argument)
{
    struct workers *self = argument;
    pthread_mutex_lock(&self->lock);
    count_waiting(self, 0);
    self->running--;
    pthread_mutex_unlock(&self->lock);
}

void workers_scale_to(struct workers *self, u64 size)
{
    bool unwinds = self->header->events.sample_types & SAMPLE_STACK_USER;
    self->limit =
        MAX(self->limit, size / (unwinds ? BYTES_PER_UNWINDING_WORKER : BYTES_PER_WORKER));
}

void workers_submit(struct workers *self, struct sample_batch *batch)
{
    pthread_mutex_lock(&self->lock);
    vec_push(&self->waiting, batch);
    bool needs_worker = self->running < MIN(pool_threads(self->options->pool), self->limit);
    self->running += needs_worker;
    pthread_mutex_unlock(&self->lock);
    if (needs_worker)
        pool_submit(self->options->pool, &self->jobs, run_worker, self);
}

void workers_throttle(struct workers *self, size_t size)
{
    pthread_mutex_lock(&self->lock);
    if (self->waiting.count)
        count_waiting(self, size / sample_batch_size(self->waiting.items[0]) + self->running);
    pthread_mutex_unlock(&self->lock);
}

void workers_wait(struct workers *self)
{
    pool_wait(self->options->pool, &self->jobs);
}
