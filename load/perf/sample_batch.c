#include "load/perf/sample_batch.h"

#include "base/containers/prefetch.h"
#include "base/io/file.h"

#include <string.h>

/*
 * A batch is usually in another CPU's cache, and a sample's position depends on the previous
 * sample's size. So the bytes ahead are prefetched.
 */
#define PREFETCH_DISTANCE (2 * KIB)
#define PREFETCHED_LINES 4

#define WORDS_IN(size) (((size) + sizeof(u64) - 1) / sizeof(u64))

/* A record has at most 65,535 bytes, and a deferred chain is two records. */
struct sizes {
    u16 own_frames, shared_frames, branches, user_regs;
    u16 user_stack;
    u16 payload; /* PAYLOAD_HEAD_SIZE and the raw bytes, or 0 */
};

#define FIXED_SIZE offsetof(struct perf_sample, chain)
#define PAYLOAD_HEAD_SIZE \
    (offsetof(struct perf_sample, raw) - offsetof(struct perf_sample, data_address))
#define HEAD_WORDS WORDS_IN(FIXED_SIZE + sizeof(struct sizes))

/* What precedes the words of a batch in a file. */
struct stored_head {
    u64 latest_time, earliest_time, count, longest_chain, word_count;
};

struct sample_batch *sample_batch_create(void)
{
    struct sample_batch *batch = NEW(struct sample_batch);
    sample_batch_clear(batch);
    return batch;
}

void sample_batch_destroy(struct sample_batch *batch)
{
    if (!batch)
        return;
    shared_window_release(batch->window);
    vec_deinit(&batch->runs);
    vec_deinit(&batch->words);
    free(batch);
}

void sample_batch_clear(struct sample_batch *batch)
{
    shared_window_release(batch->window);
    batch->window = NULL;
    batch->next = NULL;
    batch->earliest_time = UINT64_MAX;
    batch->latest_time = batch->count = batch->longest_chain = 0;
    batch->runs.count = batch->words.count = batch->outer_count = 0;
}

static size_t words_in(struct sizes sizes)
{
    return HEAD_WORDS + sizes.own_frames + sizes.branches + sizes.user_regs +
           WORDS_IN(sizes.user_stack) + WORDS_IN(sizes.payload);
}

static u64 *append(u64 *at, const void *bytes, size_t size)
{
    if (size)
        memcpy(at, bytes, size);
    return at + WORDS_IN(size);
}

static size_t count_shared_frames(const struct sample_batch *batch, struct words chain)
{
    size_t shared = 0, limit = MIN(chain.count, batch->outer_count);
    while (shared < limit && chain.items[chain.count - 1 - shared] ==
                                 batch->outer_frames[SHARED_FRAME_LIMIT - 1 - shared])
        shared++;
    return shared;
}

bool sample_batch_add(struct sample_batch *batch, const struct perf_sample *sample,
                      bool with_payload)
{
    struct words chain = sample->chain;
    size_t shared = count_shared_frames(batch, chain);
    struct sizes sizes = {
        .own_frames = chain.count - shared,
        .shared_frames = shared,
        .branches = sample->branches.count,
        .user_regs = sample->user_regs.count,
        .user_stack = sample->user_stack.size,
        .payload = with_payload ? MIN(PAYLOAD_HEAD_SIZE + sample->raw.size, UINT16_MAX) : 0};
    size_t room = WORDS_IN(BATCH_CAPACITY) - batch->words.count;
    if (words_in(sizes) > room)
        return false;

    /* Between runs there are few copies. Without runs the batch will fill. */
    vec_reserve(&batch->words, batch->window ? words_in(sizes) : room);
    u64 *at = batch->words.items + batch->words.count;
    memcpy(at, sample, FIXED_SIZE);
    memcpy((u8 *)at + FIXED_SIZE, &sizes, sizeof sizes);
    at = append(at + HEAD_WORDS, chain.items, sizes.own_frames * sizeof(u64));
    at = append(at, sample->branches.items, sizes.branches * sizeof(u64));
    at = append(at, sample->user_regs.items, sizes.user_regs * sizeof(u64));
    at = append(at, sample->user_stack.bytes, sizes.user_stack);
    if (with_payload) {
        at = append(at, (const u8 *)sample + offsetof(struct perf_sample, data_address),
                    PAYLOAD_HEAD_SIZE);
        at = append(at, sample->raw.bytes, sizes.payload - PAYLOAD_HEAD_SIZE);
    }
    batch->words.count = at - batch->words.items;
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        prefetch_to_write(at, PREFETCH_DISTANCE + line * CACHE_LINE_SIZE);

    size_t outer = batch->outer_count = MIN(chain.count, SHARED_FRAME_LIMIT);
    if (outer > shared)
        append(batch->outer_frames + SHARED_FRAME_LIMIT - outer, chain.items + chain.count - outer,
               (outer - shared) * sizeof(u64));
    batch->count++;
    batch->longest_chain = MAX(batch->longest_chain, chain.count);
    batch->latest_time = MAX(batch->latest_time, sample->stamp.time);
    batch->earliest_time = MIN(batch->earliest_time, sample->stamp.time);
    return true;
}

bool sample_batch_add_run(struct sample_batch *batch, const struct sample_run *run)
{
    if (!batch->window)
        batch->window = shared_window_share(run->window);
    if (batch->window != run->window)
        return false;
    vec_push(&batch->runs, run->records);
    batch->count += run->count;
    batch->latest_time = MAX(batch->latest_time, run->latest_time);
    batch->earliest_time = MIN(batch->earliest_time, run->earliest_time);
    return true;
}

int sample_batch_write(const struct sample_batch *batch, int fd)
{
    struct stored_head head = {.latest_time = batch->latest_time,
                               .earliest_time = batch->earliest_time,
                               .count = batch->count,
                               .longest_chain = batch->longest_chain,
                               .word_count = batch->words.count};
    int failure = write_all(fd, &head, sizeof head);
    return failure ? failure : write_all(fd, batch->words.items, head.word_count * sizeof(u64));
}

int sample_batch_read(struct sample_batch *batch, int fd)
{
    struct stored_head head;
    int failure = 0;
    if (file_read(fd, &head, sizeof head, &failure) < sizeof head)
        return failure;
    batch->latest_time = head.latest_time;
    batch->earliest_time = head.earliest_time;
    batch->count = head.count;
    batch->longest_chain = head.longest_chain;
    vec_reserve(&batch->words, head.word_count);
    batch->words.count = head.word_count;
    file_read(fd, batch->words.items, head.word_count * sizeof(u64), &failure);
    return failure;
}

void sample_batch_reader_start(struct sample_batch_reader *reader, const struct sample_batch *batch,
                               const struct perf_events *events)
{
    reader->batch = batch;
    reader->events = events;
    reader->run = (struct run_records){0};
    reader->next_run = reader->position = reader->count = 0;
    vec_reserve(&reader->chains, BATCH_LIVE_SAMPLES * batch->longest_chain);
    reader->chain_end = reader->chains.items;
}

void sample_batch_reader_deinit(struct sample_batch_reader *reader)
{
    vec_deinit(&reader->chains);
}

static void read_payload(const u64 *at, size_t size, struct perf_sample *sample)
{
    sample->data_address = sample->data_source = sample->latency = 0;
    sample->raw = (struct span){0};
    if (size) {
        memcpy((u8 *)sample + offsetof(struct perf_sample, data_address), at, PAYLOAD_HEAD_SIZE);
        sample->raw = (struct span){(const u8 *)at + PAYLOAD_HEAD_SIZE, size - PAYLOAD_HEAD_SIZE};
    }
}

static void read_copy(struct sample_batch_reader *reader, struct perf_sample *sample)
{
    const struct sample_batch *batch = reader->batch;
    const u64 *at = batch->words.items + reader->position;
    struct sizes sizes;
    memcpy(sample, at, FIXED_SIZE);
    memcpy(&sizes, (const u8 *)at + FIXED_SIZE, sizeof sizes);
    at += HEAD_WORDS;

    u64 *chain = reader->chains.items + reader->count++ % BATCH_LIVE_SAMPLES * batch->longest_chain;
    reader->chain_end =
        append(append(chain, at, sizes.own_frames * sizeof(u64)),
               reader->chain_end - sizes.shared_frames, sizes.shared_frames * sizeof(u64));
    sample->chain = (struct words){chain, reader->chain_end - chain};
    sample->branches = (struct words){at += sizes.own_frames, sizes.branches};
    sample->user_regs = (struct words){at += sizes.branches, sizes.user_regs};
    sample->user_stack = (struct span){(const u8 *)(at + sizes.user_regs), sizes.user_stack};
    read_payload(at + sizes.user_regs + WORDS_IN(sizes.user_stack), sizes.payload, sample);
    reader->position += words_in(sizes);
    for (size_t line = 0; line < PREFETCHED_LINES; line++)
        prefetch_to_read(at, PREFETCH_DISTANCE + line * CACHE_LINE_SIZE);
}

bool sample_batch_next(struct sample_batch_reader *reader, struct perf_sample *sample)
{
    const struct sample_batch *batch = reader->batch;
    if (reader->position < batch->words.count) {
        read_copy(reader, sample);
        return true;
    }
    while (!run_records_next(&reader->run, reader->events, sample)) {
        if (reader->next_run == batch->runs.count)
            return false;
        reader->run = batch->runs.items[reader->next_run++];
    }
    return true;
}
