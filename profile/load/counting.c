#include "profile/load/counting.h"

#define BATCHES_PER_THREAD 4

void counting_init(struct counting *self, const struct load_options *options,
                   const struct perf_header *header, struct symbolizer *symbolizer)
{
    *self = (struct counting){.options = options, .header = header, .symbolizer = symbolizer};
    pthread_mutex_init(&self->lock, NULL);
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
    vec_foreach (tally, &self->idle)
        tally_destroy(*tally);
    vec_deinit(&self->idle);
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
    batch->owner = self;
    return batch;
}

void counting_discard(struct counting *self, struct batch *batch)
{
    pthread_mutex_lock(&self->lock);
    batch->next = self->spare;
    self->spare = batch;
    pthread_mutex_unlock(&self->lock);
}

static void count_batch(void *argument)
{
    struct batch *batch = argument;
    struct counting *self = batch->owner;

    /* The tally that was put down last is probably this thread's own, and still in its cache. */
    pthread_mutex_lock(&self->lock);
    struct tally *tally = self->idle.count ? self->idle.items[--self->idle.count] : NULL;
    pthread_mutex_unlock(&self->lock);
    if (!tally)
        tally = tally_create(self->options, self->header, self->symbolizer);

    tally_add_batch(tally, batch, self->window);

    pthread_mutex_lock(&self->lock);
    vec_push(&self->idle, tally);
    pthread_mutex_unlock(&self->lock);
    counting_discard(self, batch);
}

void counting_submit(struct counting *self, struct batch *batch)
{
    pool_submit(self->options->pool, &self->jobs, count_batch, batch);
}

void counting_throttle(struct counting *self)
{
    struct pool *pool = self->options->pool;
    pool_wait_until(pool, &self->jobs, (size_t)BATCHES_PER_THREAD * pool_threads(pool));
}

void counting_wait(struct counting *self)
{
    pool_wait(self->options->pool, &self->jobs);
}
