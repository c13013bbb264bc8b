#include "parser/perfdata/read_ahead.h"

#include "parser/perfdata/framing/raw_record.h"

/* Larger windows cost the kernel less, but there must be enough of them to share out. */
#define SMALLEST_WINDOW (512 * KIB)
#define LARGEST_WINDOW (2 * MIB)
#define WINDOWS_PER_SHARE 64 /* a share is the size of the file over the number of threads */

/* A window has the records that begin in it, and the header that follows the last of them. */
#define OVERHANG (LARGEST_RECORD_SIZE + RECORD_HEADER_SIZE)

#define WINDOWS_PER_THREAD 2
#define WINDOW_LIMIT 32

struct window_job {
    const struct source *source;
    const struct perf_events *events;
    u64 offset, end;
    size_t size; /* to be mapped: with the overhang, or else what is left of the file */
    struct job_group group;
    atomic_bool is_pending;

    struct shared_window *window;
    VEC(struct sample_run) runs;
    run_totals totals; /* of all the runs, in order */
};

struct read_ahead {
    struct pool *pool;
    u64 next_offset, end; /* of the part that no window has yet */
    size_t current;       /* the ring of windows is in the order of the file from here on */
    size_t next_run;      /* in the current window */
    bool is_current_done;
    size_t window_size, window_count;
    struct window_job windows[WINDOW_LIMIT];
};

static void find_runs(struct window_job *self, struct span bytes)
{
    size_t limit = MIN(bytes.size, self->end - self->offset);
    bool is_at_record = false; /* a sample was found, and headers have led from there to `at` */
    for (size_t at = 0; at < limit;) {
        struct sample_run run;
        struct span rest = {bytes.bytes + at, bytes.size - at};
        size_t size = is_at_record ? record_size_at(rest, 0) : 0;
        if (sample_run_read(&run, &self->totals, self->events, rest, limit - at)) {
            run.window = self->window;
            run.offset = self->offset + at;
            vec_push(&self->runs, run);
            size = run.records.left;
        }
        is_at_record = size;
        at += is_at_record ? size : sizeof(u64);
    }
}

static void read_window(void *argument)
{
    struct window_job *self = argument;
    self->window = shared_window_map(self->source, self->offset, self->size);
    if (self->window)
        find_runs(self, self->window->bytes);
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
    shared_window_release(job->window);
    job->window = NULL;
    job->runs.count = job->totals.count = 0;
    job->offset = self->next_offset;
    job->size = MIN(self->end - MIN(job->offset, self->end), self->window_size + OVERHANG);
    job->end = self->next_offset += self->window_size;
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
    u64 share = self->end / pool_threads(pool);
    self->window_size = SMALLEST_WINDOW;
    while (self->window_size < MIN(share / WINDOWS_PER_SHARE, LARGEST_WINDOW))
        self->window_size *= 2;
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
        shared_window_release(job->window);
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
        self->is_current_done = offset < job->end;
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
