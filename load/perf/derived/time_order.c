#include "load/perf/derived/time_order.h"

#include "base/containers/radix_sort.h"
#include "base/io/file.h"

#include <errno.h>
#include <unistd.h>

#define RECORDS_PER_BLOCK 1024

void time_order_init(struct time_order *self, size_t held_limit)
{
    *self = (struct time_order){.held_limit = held_limit, .fd = -1};
    pthread_mutex_init(&self->lock, NULL);
}

static struct thread_record *held_at(const struct time_order *self, size_t index)
{
    return &self->blocks.items[index / RECORDS_PER_BLOCK][index % RECORDS_PER_BLOCK];
}

static void free_blocks(struct time_order *self)
{
    vec_foreach (block, &self->blocks)
        free(*block);
    vec_deinit(&self->blocks);
}

void time_order_deinit(struct time_order *self)
{
    pthread_mutex_destroy(&self->lock);
    free_blocks(self);
    vec_deinit(&self->run_lengths);
    error_destroy(self->error);
    if (self->fd >= 0)
        close(self->fd);
}

/* The members of a group that was read together have one stamp. */
static int compare_records(const struct thread_record *a, const struct thread_record *b)
{
    int order = perf_stamp_compare(a->stamp, b->stamp);
    return order ? order : COMPARE(a->event, b->event);
}

static int compare_keyed(const void *a, const void *b, void *self)
{
    return compare_records(held_at(self, ((const struct keyed_id *)a)->id),
                           held_at(self, ((const struct keyed_id *)b)->id));
}

/* The held records that are earlier than `time`, in order. The caller frees the ids. */
static struct keyed_id *sort_held(const struct time_order *self, u64 time, size_t *count)
{
    struct keyed_id *ids = mem_alloc(self->held_count, sizeof *ids);
    *count = 0;
    for (u32 i = 0; i < self->held_count; i++) {
        if (held_at(self, i)->stamp.time < time || time == UINT64_MAX)
            ids[(*count)++] = (struct keyed_id){held_at(self, i)->stamp.time, i};
    }
    radix_sort_then_compare(ids, *count, compare_keyed, self);
    return ids;
}

static void write_run(struct time_order *self)
{
    if (self->fd < 0 && !self->error)
        self->error = file_create_temporary(&self->fd);
    size_t count;
    struct keyed_id *ids = sort_held(self, UINT64_MAX, &count);
    struct thread_record *block = mem_alloc(RECORDS_PER_BLOCK, sizeof *block);
    for (size_t first = 0; first < count && !self->error; first += RECORDS_PER_BLOCK) {
        size_t size = MIN(count - first, RECORDS_PER_BLOCK);
        for (size_t i = 0; i < size; i++)
            block[i] = *held_at(self, ids[first + i].id);
        int failure = write_all(self->fd, block, size * sizeof *block);
        self->error = failure ? file_temporary_error(failure) : NULL;
    }
    vec_push(&self->run_lengths, count);
    self->held_count = 0;
    free(block);
    free(ids);
}

void time_order_add(struct time_order *self, const struct thread_record *records, size_t count)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < count; i++) {
        if (unlikely(self->held_count == self->blocks.count * RECORDS_PER_BLOCK))
            vec_push(&self->blocks, mem_alloc(RECORDS_PER_BLOCK, sizeof *records));
        *held_at(self, self->held_count++) = records[i];
        if (unlikely(self->held_count == self->held_limit))
            write_run(self);
    }
    pthread_mutex_unlock(&self->lock);
}

void time_order_release(struct time_order *self, u64 time, thread_record_fn *deliver, void *context)
{
    if (self->run_lengths.count) /* the file may have earlier records than any that are held */
        return;
    size_t count, kept = 0;
    struct keyed_id *ids = sort_held(self, time, &count);
    for (size_t i = 0; i < count; i++)
        deliver(context, held_at(self, ids[i].id));
    free(ids);
    for (size_t i = 0; i < self->held_count && time != UINT64_MAX; i++) {
        if (held_at(self, i)->stamp.time >= time)
            *held_at(self, kept++) = *held_at(self, i);
    }
    self->held_count = kept;
}

struct run_reader {
    u64 offset, unread; /* in records */
    size_t next, count; /* in `block` */
    struct thread_record block[RECORDS_PER_BLOCK];
};

/* Returns false at the end of the run, or after a failure. */
static bool refill(struct time_order *self, struct run_reader *run)
{
    if (run->next < run->count)
        return true;
    run->next = 0;
    run->count = MIN(run->unread, RECORDS_PER_BLOCK);
    int failure = 0;
    size_t size = run->count * sizeof *run->block;
    if (file_read_at(self->fd, run->block, size, run->offset * sizeof *run->block, &failure) < size)
        self->error = error_first(self->error, file_temporary_error(failure ? failure : EIO));
    run->offset += run->count;
    run->unread -= run->count;
    return run->count && !self->error;
}

static bool comes_first(const struct run_reader *a, const struct run_reader *b)
{
    return compare_records(&a->block[a->next], &b->block[b->next]) < 0;
}

static void sift_down(struct run_reader **heap, size_t count, size_t index)
{
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], heap[index]))
            return;
        struct run_reader *above = heap[index];
        heap[index] = heap[child];
        heap[child] = above;
    }
}

static void merge_runs(struct time_order *self, thread_record_fn *deliver, void *context)
{
    struct run_reader *runs = NEW_ARRAY(struct run_reader, self->run_lengths.count);
    struct run_reader **heap = NEW_ARRAY(struct run_reader *, self->run_lengths.count);
    size_t count = 0;
    for (u64 i = 0, offset = 0; i < self->run_lengths.count;
         offset += self->run_lengths.items[i++]) {
        runs[i].offset = offset;
        runs[i].unread = self->run_lengths.items[i];
        if (refill(self, &runs[i]))
            heap[count++] = &runs[i];
    }
    for (size_t i = count; i > 0; i--)
        sift_down(heap, count, i - 1);
    while (count && !self->error) {
        deliver(context, &heap[0]->block[heap[0]->next++]);
        if (!refill(self, heap[0]))
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    free(heap);
    free(runs);
}

struct error *time_order_finish(struct time_order *self, thread_record_fn *deliver, void *context)
{
    if (self->run_lengths.count) {
        write_run(self);
        free_blocks(self);
    }
    if (!self->run_lengths.count)
        time_order_release(self, UINT64_MAX, deliver, context);
    else if (!self->error)
        merge_runs(self, deliver, context);
    free_blocks(self);
    struct error *error = self->error;
    self->error = NULL;
    return error;
}
