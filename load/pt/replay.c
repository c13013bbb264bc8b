#include "load/pt/replay.h"

#include "load/pt/summary/summarizer.h"
#include "parser/pt/flow.h"

#include <pthread.h>

/*
 * How many jobs are decoded ahead, without summaries and with them. The thread that consumes single
 * steps cannot keep up with more than a few. Their limit must not depend on the size of the pool:
 * summaries then begin at the same chunk with any number of threads.
 */
#define STEP_JOB_LIMIT 6
#define SUMMARY_JOB_LIMIT 24

/*
 * How many bytes of trace a job summarizes. More bytes repeat more, which leaves the consumer less
 * to do. But each buffer can have a job waiting for delivery, so with many buffers jobs are
 * smaller.
 */
#define SUMMARY_JOB_SIZE (320 * KIB)
#define SUMMARY_SIZE_OF_ALL_BUFFERS (8 * MIB)

/* Decodes one chunk, or summarizes several consecutive chunks of a buffer. */
struct chunk_job {
    struct chunk_job *next;
    struct replay *replay;
    struct job_group done;
    u32 buffer;
    VEC(struct pt_chunk) chunks; /* those from `chunk_count` on only keep their memory */
    size_t chunk_count, next_chunk;
    struct pt_flow flow;
    struct pt_steps steps;
    struct summary_options summary_options;
    struct summaries summaries;
    size_t delivered;
    u64 time; /* of the next step to deliver */
};

/*
 * A block cache is fastest on the thread that used it last, whose core still has it in its cache.
 */
struct decoder {
    struct pt_block_cache cache;
    struct summarizer summarizer;
    struct pt_repeats *repeats;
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
    size_t decoding_count;
    VEC(struct chunk_job *) delivering; /* being delivered: at most one of each buffer */
    struct chunk_job *spare;

    pthread_mutex_t lock; /* guards the choice of decoders */
    struct decoder decoders[SUMMARY_JOB_LIMIT + 1];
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
    summaries_deinit(&job->summaries);
    vec_foreach (chunk, &job->chunks)
        out_deinit(&chunk->bytes);
    vec_deinit(&job->chunks);
    free(job);
}

void replay_destroy(struct replay *self)
{
    for (size_t i = 0; i < self->trace->buffers.count; i++)
        pt_chunker_deinit(&self->chunkers[i]);
    for (size_t i = 0; i < self->decoder_count; i++) {
        pt_block_cache_deinit(&self->decoders[i].cache);
        summarizer_deinit(&self->decoders[i].summarizer);
        pt_repeats_deinit(self->decoders[i].repeats);
        free(self->decoders[i].repeats);
    }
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
        found->repeats = NEW(struct pt_repeats);
    }
    found->last_thread = pthread_self();
    found->is_busy = true;
    pthread_mutex_unlock(&self->lock);
    return found;
}

static void begin_next_chunk(struct chunk_job *job)
{
    pt_flow_deinit(&job->flow);
    pt_flow_init(&job->flow, &job->chunks.items[job->next_chunk++], job->buffer,
                 &job->replay->trace->settings, &job->steps);
}

static bool is_all_decoded(const struct chunk_job *job)
{
    return pt_flow_is_done(&job->flow) && job->next_chunk == job->chunk_count;
}

static void summarize_chunks(struct chunk_job *job, struct decoder *decoder)
{
    struct summarizer *summarizer = &decoder->summarizer;
    /* A window begins and ends between two steps, and repeats would change where steps end. */
    struct time_window window = job->summary_options.window;
    job->steps.repeats = window.start || window.end != UINT64_MAX ? NULL : decoder->repeats;
    if (job->steps.repeats)
        pt_repeats_clear(job->steps.repeats);
    summarizer_begin(summarizer, &job->summaries, &job->summary_options, job->replay->trace);
    while (!is_all_decoded(job) && !summarizer_is_full(summarizer)) {
        if (pt_flow_is_done(&job->flow))
            begin_next_chunk(job);
        pt_flow_decode(&job->flow, &decoder->cache);
        summarizer_add(summarizer, &job->steps);
    }
    summarizer_end(summarizer);
}

/* If the result would be very large it decodes only a part, and must be called again. */
static void run_job(void *argument)
{
    struct chunk_job *job = argument;
    struct decoder *decoder = take_decoder(job->replay);
    if (job->summary_options.is_enabled)
        summarize_chunks(job, decoder);
    else
        pt_flow_decode(&job->flow, &decoder->cache);
    pthread_mutex_lock(&job->replay->lock);
    decoder->is_busy = false;
    pthread_mutex_unlock(&job->replay->lock);
}

static const struct pt_steps *result_of(const struct chunk_job *job)
{
    return job->summary_options.is_enabled ? &job->summaries.steps : &job->steps;
}

static void read_chunks(struct replay *self, struct chunk_job *job, struct pt_chunker *chunker)
{
    size_t size = 0, wanted = 0;
    if (job->summary_options.is_enabled)
        wanted = MIN(SUMMARY_JOB_SIZE, SUMMARY_SIZE_OF_ALL_BUFFERS / self->trace->buffers.count);
    job->chunk_count = job->next_chunk = 0;
    do {
        if (job->chunk_count == job->chunks.count)
            vec_push(&job->chunks, {0});
        struct pt_chunk *chunk = &job->chunks.items[job->chunk_count++];
        pt_chunker_next(chunker, chunk);
        size += chunk->own_size;
    } while (size < wanted && chunker->has_next);
    report_progress(self->progress, STAGE_DECODING, self->submitted_bytes, self->total_bytes);
    self->submitted_bytes += size;
}

/* Submits the earliest chunks of any buffer. Returns false if none is left, or enough are ahead. */
static bool submit_next(struct replay *self, const struct summary_options *summary_options)
{
    size_t limit = summary_options->is_enabled
                       ? MIN(2 * pool_threads(self->pool) - 1, SUMMARY_JOB_LIMIT)
                       : STEP_JOB_LIMIT;
    if (self->decoding_count >= limit)
        return false;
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
    job->summary_options = *summary_options;
    read_chunks(self, job, earliest);
    begin_next_chunk(job);
    job->time = job->chunks.items->time;
    *self->decoding_end = job;
    self->decoding_end = &job->next;
    self->decoding_count++;
    pool_submit(self->pool, &job->done, run_job, job);
    return true;
}

static void begin_delivery(struct replay *self, struct chunk_job *job)
{
    const struct pt_steps *steps = result_of(job);
    job->delivered = 0;
    /* Tracing may begin long after the PSB. */
    if (steps->context_changes.count && !steps->context_changes.items->step)
        job->time = steps->context_changes.items->time;
    self->totals.segments += steps->segments;
    self->totals.uncertain_regions += steps->uncertain_regions;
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
    const struct pt_steps *steps = result_of(job);
    const struct summaries *summaries = job->summary_options.is_enabled ? &job->summaries : NULL;
    size_t first = job->delivered;
    const struct pt_step *start = first < steps->list.count ? &steps->list.items[first] : NULL;
    size_t next_change = start && start->kind == STEP_CONTEXT ? start->index + 1 : 0;
    bool is_last = next_change >= steps->context_changes.count;
    job->delivered = is_last ? steps->list.count : steps->context_changes.items[next_change].step;

    if (first < job->delivered &&
        !sink->deliver(sink->context, job->buffer, steps, summaries, first, job->delivered))
        return false;
    if (!is_last) {
        job->time = steps->context_changes.items[next_change].time;
    } else if (is_all_decoded(job)) {
        recycle_job(self, slot);
    } else {
        run_job(job);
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
        while (submit_next(self, sink->summary_options))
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
