#include "load/pt/replay.h"

#include "parser/pt/flow.h"

#include <pthread.h>

/* One thread consumes all the steps, and it cannot keep up with more decoders than this. */
#define DECODER_LIMIT 6

struct chunk_job {
    struct chunk_job *next;
    struct replay *replay;
    struct job_group done;
    u32 buffer;
    struct pt_chunk chunk;
    struct pt_flow flow;
    struct pt_steps steps;
    size_t delivered;
    u64 time; /* of the next step to deliver */
};

/*
 * A block cache is fastest on the thread that used it last, whose core still has it in its cache.
 */
struct decoder {
    struct pt_block_cache cache;
    pthread_t last_thread;
    bool is_busy;
};

struct replay {
    const struct perf_trace *trace;
    struct pt_block_store store;
    struct pool *pool;
    const struct progress_sink *progress;
    u64 submitted_bytes, total_bytes;
    struct pt_chunker *chunkers; /* one for each buffer */
    bool *is_delivering;         /* for each buffer, whether a job of it is in `delivering` */
    struct replay_totals totals;

    struct chunk_job *decoding, **decoding_end; /* being decoded, oldest first */
    size_t decoding_count, decoding_limit;
    VEC(struct chunk_job *) delivering; /* being delivered: at most one of each buffer */
    struct chunk_job *spare;

    pthread_mutex_t lock; /* guards the choice of decoders */
    struct decoder decoders[DECODER_LIMIT + 1];
    size_t decoder_count;
};

struct replay *replay_create(const struct perf_trace *trace, const struct pt_code_image *image,
                             const struct load_options *options)
{
    struct pool *pool = options->pool;
    struct replay *self = NEW(struct replay);
    *self = (struct replay){
        .trace = trace,
        .pool = pool,
        .progress = &options->progress,
        .chunkers = NEW_ARRAY(struct pt_chunker, trace->buffers.count),
        .is_delivering = NEW_ARRAY(bool, trace->buffers.count),
        .decoding_end = &self->decoding,
        .decoding_limit = MIN(2 * pool_threads(pool) - 1, DECODER_LIMIT),
    };
    pthread_mutex_init(&self->lock, NULL);
    pt_block_store_init(&self->store, image);
    for (size_t i = 0; i < trace->buffers.count; i++) {
        const pt_extents *extents = &trace->buffers.items[i].extents;
        pt_chunker_init(&self->chunkers[i], extents, &trace->settings.rates);
        vec_foreach (extent, extents)
            self->total_bytes += extent->size;
    }
    return self;
}

static void destroy_job(struct chunk_job *job)
{
    pt_flow_deinit(&job->flow);
    pt_steps_deinit(&job->steps);
    out_deinit(&job->chunk.bytes);
    free(job);
}

void replay_destroy(struct replay *self)
{
    for (size_t i = 0; i < self->trace->buffers.count; i++)
        pt_chunker_deinit(&self->chunkers[i]);
    for (size_t i = 0; i < self->decoder_count; i++)
        pt_block_cache_deinit(&self->decoders[i].cache);
    pt_block_store_deinit(&self->store);
    pthread_mutex_destroy(&self->lock);
    free(self->chunkers);
    free(self->is_delivering);
    free(self);
}

u64 replay_start_time(const struct replay *self, u32 buffer)
{
    return self->chunkers[buffer].next_time;
}

static struct decoder *take_decoder(struct replay *self)
{
    struct decoder *found = NULL;
    pthread_mutex_lock(&self->lock);
    bool has_room = self->decoder_count < MIN(ARRAY_SIZE(self->decoders), pool_threads(self->pool));
    for (struct decoder *one = self->decoders; one < self->decoders + self->decoder_count; one++) {
        if (!one->is_busy &&
            (pthread_equal(one->last_thread, pthread_self()) || (!found && !has_room)))
            found = one;
    }
    if (!found) {
        found = &self->decoders[self->decoder_count++];
        pt_block_cache_init(&found->cache, &self->store);
    }
    found->last_thread = pthread_self();
    found->is_busy = true;
    pthread_mutex_unlock(&self->lock);
    return found;
}

static void decode_chunk(void *argument)
{
    struct chunk_job *job = argument;
    struct decoder *decoder = take_decoder(job->replay);
    pt_flow_decode(&job->flow, &decoder->cache);
    pthread_mutex_lock(&job->replay->lock);
    decoder->is_busy = false;
    pthread_mutex_unlock(&job->replay->lock);
}

/* Submits the earliest chunk of any buffer for decoding. Returns false if none is left. */
static bool submit_next(struct replay *self)
{
    struct pt_chunker *earliest = NULL, *end = self->chunkers + self->trace->buffers.count;
    for (struct pt_chunker *one = self->chunkers; one < end; one++) {
        if (one->has_next && (!earliest || one->next_time < earliest->next_time))
            earliest = one;
    }
    if (!earliest)
        return false;

    struct chunk_job *job = self->spare ? self->spare : NEW(struct chunk_job);
    self->spare = job->next;
    job->next = NULL;
    job->replay = self;
    job->buffer = earliest - self->chunkers;
    pt_chunker_next(earliest, &job->chunk);
    report_progress(self->progress, STAGE_DECODING, self->submitted_bytes, self->total_bytes);
    self->submitted_bytes += job->chunk.own_size;
    pt_flow_deinit(&job->flow);
    pt_flow_init(&job->flow, &job->chunk, job->buffer, &self->trace->settings, &job->steps);
    job->time = job->chunk.time;
    *self->decoding_end = job;
    self->decoding_end = &job->next;
    self->decoding_count++;
    pool_submit(self->pool, &job->done, decode_chunk, job);
    return true;
}

static void begin_delivery(struct replay *self, struct chunk_job *job)
{
    job->delivered = 0;
    if (job->steps.context_changes.count &&
        !job->steps.context_changes.items->step) /* tracing may begin long after the PSB */
        job->time = job->steps.context_changes.items->time;
    self->totals.segments += job->steps.segments;
    self->totals.uncertain_regions += job->steps.uncertain_regions;
}

static void start_oldest_job(struct replay *self)
{
    struct chunk_job *job = self->decoding;
    pool_help_until(self->pool, &job->done);
    self->decoding = job->next;
    if (!--self->decoding_count)
        self->decoding_end = &self->decoding;
    vec_push(&self->delivering, job);
    self->is_delivering[job->buffer] = true;
    begin_delivery(self, job);
}

static void recycle_job(struct replay *self, struct chunk_job **slot)
{
    struct chunk_job *job = *slot;
    *slot = self->delivering.items[--self->delivering.count];
    self->is_delivering[job->buffer] = false;
    job->next = self->spare;
    self->spare = job;
}

/*
 * Delivers the steps up to the next change of context. Returns false if the sink ends the replay.
 */
static bool deliver(struct replay *self, struct chunk_job **slot, const struct replay_sink *sink)
{
    struct chunk_job *job = *slot;
    const struct pt_steps *steps = &job->steps;
    size_t first = job->delivered;
    const struct pt_step *start = first < steps->list.count ? &steps->list.items[first] : NULL;
    size_t next_change = start && start->kind == STEP_CONTEXT ? start->index + 1 : 0;
    bool is_last = next_change >= steps->context_changes.count;
    job->delivered = is_last ? steps->list.count : steps->context_changes.items[next_change].step;

    if (first < job->delivered &&
        !sink->deliver(sink->context, job->buffer, steps, first, job->delivered))
        return false;
    if (!is_last) {
        job->time = steps->context_changes.items[next_change].time;
    } else if (pt_flow_is_done(&job->flow)) {
        recycle_job(self, slot);
    } else {
        decode_chunk(job);
        begin_delivery(self, job);
    }
    return true;
}

static struct chunk_job **earliest_delivering(const struct replay *self)
{
    struct chunk_job **earliest = NULL;
    vec_foreach (job, &self->delivering) {
        if (!earliest || (*job)->time < (*earliest)->time)
            earliest = job;
    }
    return earliest;
}

static void drop_jobs(struct replay *self)
{
    while (self->decoding)
        start_oldest_job(self);
    while (self->delivering.count)
        recycle_job(self, self->delivering.items);
    for (struct chunk_job *job; (job = self->spare); destroy_job(job))
        self->spare = job->next;
    vec_deinit(&self->delivering);
}

struct replay_totals replay_run(struct replay *self, const struct replay_sink *sink)
{
    for (bool goes_on = true; goes_on;) {
        while (self->decoding_count < self->decoding_limit && submit_next(self))
            continue;
        struct chunk_job **earliest = earliest_delivering(self), *next = self->decoding;
        if (next && !self->is_delivering[next->buffer] &&
            (!earliest || next->time < (*earliest)->time))
            start_oldest_job(self);
        else
            goes_on = earliest && deliver(self, earliest, sink);
    }
    drop_jobs(self);
    for (size_t i = 0; i < self->trace->buffers.count; i++) {
        if (self->chunkers[i].failure)
            self->totals.failure = self->chunkers[i].failure;
    }
    return self->totals;
}
