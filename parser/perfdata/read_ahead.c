#include "parser/perfdata/read_ahead.h"

#include "parser/perfdata/framing/raw_record.h"

#define WINDOW_SIZE (512 * KIB)

/* A window has the records that begin in it, and the header that follows the last of them. */
#define MAPPED_SIZE (WINDOW_SIZE + LARGEST_RECORD_SIZE + RECORD_HEADER_SIZE)

#define WINDOWS_PER_THREAD 2
#define WINDOW_LIMIT 32

struct window_job {
    const struct source *source;
    const struct perf_events *events;
    u64 offset;
    size_t size; /* MAPPED_SIZE, or what is left of the file */
    struct job_group group;
    atomic_bool is_pending;

    struct mapped_part *part;
    VEC(struct sample_run) runs;
    VEC(struct run_total) totals; /* of all the runs, in order */
};

struct read_ahead {
    struct pool *pool;
    u64 next_offset, end; /* of the part that no window has yet */
    size_t current;       /* the ring of windows is in the order of the file from here on */
    size_t next_run;      /* in the current window */
    bool is_current_done;
    size_t window_count;
    struct window_job windows[WINDOW_LIMIT];
};

/* Returns the size of the record at `at`, or 0 if no header of a known type is there. */
static ALWAYS_INLINE size_t record_size_at(struct span bytes, size_t at)
{
    struct cursor rest = {.at = bytes.bytes, .left = bytes.size};
    struct raw_record record;
    cursor_skip(&rest, at);
    size_t size = record_read_header(&rest, &record);
    return record_type_is_known(record.type) ? size : 0;
}

static struct sample_run *begin_run(struct window_job *self, size_t at,
                                    const struct perf_sample *sample)
{
    vec_push(&self->runs, {.part = self->part,
                           .records.at = self->part->bytes.bytes + at,
                           .offset = self->offset + at,
                           .earliest_time = UINT64_MAX,
                           .first = {sample->stamp.time, sample->cpu}});
    return vec_last(&self->runs);
}

static void extend_run(struct window_job *self, struct sample_run *run, size_t size,
                       const struct perf_sample *sample)
{
    u64 time = sample->stamp.time;
    if (!run->count || vec_last(&self->totals)->event != sample->event) {
        vec_push(&self->totals, {.event = sample->event});
        run->total_count++;
    }
    struct run_total *total = vec_last(&self->totals);
    total->samples++;
    total->period = add_saturating(total->period, sample->period);

    run->records.left += size;
    run->count++;
    run->has_kernel_samples |= sample->mode == MODE_KERNEL;
    run->is_out_of_order |= time < run->last.time;
    run->earliest_time = MIN(run->earliest_time, time);
    run->latest_time = MAX(run->latest_time, time);
    run->last = (struct timed_record){time, sample->cpu};
}

static void find_runs(struct window_job *self, struct span bytes)
{
    struct sample_run *run = NULL;
    bool is_at_record = false; /* a sample was found, and headers have led from there to `at` */
    for (size_t at = 0; at < MIN(bytes.size, WINDOW_SIZE);) {
        struct perf_sample sample;
        struct span rest = {bytes.bytes + at, bytes.size - at};
        size_t size = sample_decode_for_run(self->events, rest, &sample);
        /* Like the record stream, we trust a record only if a header follows it. */
        if (size && record_size_at(rest, size)) {
            run = run ? run : begin_run(self, at, &sample);
            extend_run(self, run, size, &sample);
            is_at_record = true;
        } else {
            run = NULL;
            size = is_at_record ? record_size_at(rest, 0) : 0;
            is_at_record = size;
        }
        at += is_at_record ? size : sizeof(u64);
    }
}

static void read_window(void *argument)
{
    struct window_job *self = argument;
    self->part = mapped_part_create(self->source, self->offset, self->size);
    if (self->part)
        find_runs(self, self->part->bytes);
    size_t first_total = 0;
    vec_foreach (run, &self->runs) {
        run->totals = &self->totals.items[first_total];
        first_total += run->total_count;
    }
    self->is_pending = false;
}

/* Gives an idle job the next window of the file, which is empty beyond the end. */
static void start_window(struct read_ahead *self, struct window_job *job)
{
    mapped_part_release(job->part);
    job->part = NULL;
    job->runs.count = job->totals.count = 0;
    job->offset = self->next_offset;
    job->size = MIN(self->end - MIN(job->offset, self->end), MAPPED_SIZE);
    self->next_offset += WINDOW_SIZE;
    job->is_pending = job->size;
    if (job->size)
        pool_submit(self->pool, &job->group, read_window, job);
}

struct read_ahead *read_ahead_create(struct pool *pool, const struct source *source,
                                     const struct perf_events *events, u64 start, u64 end)
{
    struct read_ahead *self = NEW(struct read_ahead);
    self->pool = pool;
    self->next_offset = start;
    self->end = MIN(end, source->size);
    self->window_count = MIN(WINDOWS_PER_THREAD * pool_threads(pool), WINDOW_LIMIT);
    for (size_t i = 0; i < self->window_count; i++) {
        self->windows[i] = (struct window_job){.source = source, .events = events};
        start_window(self, &self->windows[i]);
    }
    return self;
}

void read_ahead_destroy(struct read_ahead *self)
{
    for (size_t i = 0; self && i < self->window_count; i++) {
        struct window_job *job = &self->windows[i];
        pool_wait(self->pool, &job->group);
        mapped_part_release(job->part);
        vec_deinit(&job->runs);
        vec_deinit(&job->totals);
    }
    free(self);
}

/* If another thread is reading the current window, this one reads later windows meanwhile. */
static void await_current(struct read_ahead *self)
{
    struct window_job *current = &self->windows[self->current];
    for (size_t i = 0; i < self->window_count && current->is_pending; i++)
        pool_help_once(self->pool, &self->windows[(self->current + i) % self->window_count].group);
    pool_wait(self->pool, &current->group);
}

struct sample_run *read_ahead_find(struct read_ahead *self, u64 offset)
{
    struct window_job *job = &self->windows[self->current];
    for (;;) {
        if (!self->is_current_done)
            await_current(self);
        self->is_current_done = offset < job->offset + WINDOW_SIZE;
        if (self->is_current_done)
            break;
        start_window(self, job);
        self->current = (self->current + 1) % self->window_count;
        self->next_run = 0;
        job = &self->windows[self->current];
    }
    for (; self->next_run < job->runs.count; self->next_run++) {
        struct sample_run *run = &job->runs.items[self->next_run];
        if (run->offset >= offset)
            return run->offset == offset ? run : NULL;
    }
    return NULL;
}
