#include "load/pt/replay.h"

#include <pthread.h>

/* One thread takes all the steps, and cannot keep up with more decoders than this. */
#define DECODER_LIMIT 6

struct job {
    struct job *next;
    struct replay *replay;
    struct job_group done;
    u32 buffer;
    struct pt_chunk chunk;
    struct pt_flow flow;
    struct pt_steps steps;
    size_t delivered;
    u64 time; /* of the next step to deliver */
};

/* A cache of addresses, which is quickest in the hands of the thread that had it last. */
struct decoder {
    struct pt_blocks blocks;
    pthread_t user;
    bool is_busy;
};

struct replay {
    const struct perf_trace *trace;
    struct pt_block_store store;
    struct pool *pool;
    const struct progress_sink *progress;
    u64 submitted_bytes, total_bytes;
    struct pt_chunker *chunkers; /* by buffer */
    bool *has_open_job;          /* likewise */
    struct replay_totals totals;

    struct job *ahead, **ahead_end; /* being decoded, oldest first */
    size_t ahead_count, ahead_limit;
    VEC(struct job *) open; /* being delivered: at most one of each buffer */
    struct job *spare;

    pthread_mutex_t lock; /* guards the decoders' users */
    struct decoder decoders[DECODER_LIMIT + 1];
    size_t decoder_count;
};

struct replay *replay_create(const struct perf_trace *trace, const struct pt_world *world,
                             const struct load_options *options)
{
    struct pool *pool = options->pool;
    struct replay *self = NEW(struct replay);
    *self = (struct replay){
        .trace = trace,
        .pool = pool,
        .progress = &options->progress,
        .chunkers = NEW_ARRAY(struct pt_chunker, trace->buffers.count),
        .has_open_job = NEW_ARRAY(bool, trace->buffers.count),
        .ahead_end = &self->ahead,
        .ahead_limit = MIN(2 * pool_threads(pool) - 1, DECODER_LIMIT),
    };
    pthread_mutex_init(&self->lock, NULL);
    pt_block_store_init(&self->store, world);
    for (size_t i = 0; i < trace->buffers.count; i++) {
        const pt_extents *extents = &trace->buffers.items[i].extents;
        pt_chunker_init(&self->chunkers[i], extents, &trace->settings.rates);
        vec_foreach (extent, extents)
            self->total_bytes += extent->size;
    }
    return self;
}

static void destroy_job(struct job *job)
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
        pt_blocks_deinit(&self->decoders[i].blocks);
    pt_block_store_deinit(&self->store);
    pthread_mutex_destroy(&self->lock);
    free(self->chunkers);
    free(self->has_open_job);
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
        if (!one->is_busy && (pthread_equal(one->user, pthread_self()) || (!found && !has_room)))
            found = one;
    }
    if (!found) {
        found = &self->decoders[self->decoder_count++];
        pt_blocks_init(&found->blocks, &self->store);
    }
    found->user = pthread_self();
    found->is_busy = true;
    pthread_mutex_unlock(&self->lock);
    return found;
}

static void decode_chunk(void *argument)
{
    struct job *job = argument;
    struct decoder *decoder = take_decoder(job->replay);
    pt_flow_decode(&job->flow, &decoder->blocks);
    pthread_mutex_lock(&job->replay->lock);
    decoder->is_busy = false;
    pthread_mutex_unlock(&job->replay->lock);
}

/* Has the earliest chunk of any buffer decoded. False if there is none. */
static bool submit_next(struct replay *self)
{
    struct pt_chunker *earliest = NULL, *end = self->chunkers + self->trace->buffers.count;
    for (struct pt_chunker *one = self->chunkers; one < end; one++) {
        if (one->has_next && (!earliest || one->next_time < earliest->next_time))
            earliest = one;
    }
    if (!earliest)
        return false;

    struct job *job = self->spare ? self->spare : NEW(struct job);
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
    *self->ahead_end = job;
    self->ahead_end = &job->next;
    self->ahead_count++;
    pool_submit(self->pool, &job->done, decode_chunk, job);
    return true;
}

static void begin_delivery(struct replay *self, struct job *job)
{
    job->delivered = 0;
    if (job->steps.scenes.count &&
        !job->steps.scenes.items->step) /* tracing may begin much later */
        job->time = job->steps.scenes.items->time;
    self->totals.segments += job->steps.segments;
    self->totals.doubts += job->steps.doubts;
}

static void open_oldest(struct replay *self)
{
    struct job *job = self->ahead;
    pool_help_until(self->pool, &job->done);
    self->ahead = job->next;
    if (!--self->ahead_count)
        self->ahead_end = &self->ahead;
    vec_push(&self->open, job);
    self->has_open_job[job->buffer] = true;
    begin_delivery(self, job);
}

static void close_job(struct replay *self, struct job **place)
{
    struct job *job = *place;
    *place = self->open.items[--self->open.count];
    self->has_open_job[job->buffer] = false;
    job->next = self->spare;
    self->spare = job;
}

/* Delivers up to the next scene. False if the sink has had enough. */
static bool deliver(struct replay *self, struct job **place, const struct replay_sink *sink)
{
    struct job *job = *place;
    const struct pt_steps *steps = &job->steps;
    size_t first = job->delivered;
    const struct pt_step *start = first < steps->list.count ? &steps->list.items[first] : NULL;
    size_t next_scene = start && start->kind == STEP_SCENE ? start->note + 1 : 0;
    bool is_last = next_scene >= steps->scenes.count;
    job->delivered = is_last ? steps->list.count : steps->scenes.items[next_scene].step;

    if (first < job->delivered &&
        !sink->stretch(sink->context, job->buffer, steps, first, job->delivered))
        return false;
    if (!is_last) {
        job->time = steps->scenes.items[next_scene].time;
    } else if (pt_flow_is_done(&job->flow)) {
        close_job(self, place);
    } else {
        decode_chunk(job);
        begin_delivery(self, job);
    }
    return true;
}

static struct job **earliest_open(const struct replay *self)
{
    struct job **earliest = NULL;
    vec_foreach (job, &self->open) {
        if (!earliest || (*job)->time < (*earliest)->time)
            earliest = job;
    }
    return earliest;
}

static void drop_jobs(struct replay *self)
{
    while (self->ahead)
        open_oldest(self);
    while (self->open.count)
        close_job(self, self->open.items);
    for (struct job *job; (job = self->spare); destroy_job(job))
        self->spare = job->next;
    vec_deinit(&self->open);
}

struct replay_totals replay_run(struct replay *self, const struct replay_sink *sink)
{
    for (bool goes_on = true; goes_on;) {
        while (self->ahead_count < self->ahead_limit && submit_next(self))
            continue;
        struct job **earliest = earliest_open(self), *next = self->ahead;
        if (next && !self->has_open_job[next->buffer] &&
            (!earliest || next->time < (*earliest)->time))
            open_oldest(self);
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
