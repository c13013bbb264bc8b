#include "load/perf/sample_batch.h"

#include "base/containers/prefetch.h"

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
    if (words_in(sizes) > ARRAY_SIZE(batch->words) - batch->size)
        return false;

    u64 *at = batch->words + batch->size;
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
    batch->size = at - batch->words;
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

void sample_batch_reader_start(struct sample_batch_reader *reader, const struct sample_batch *batch)
{
    reader->batch = batch;
    reader->position = reader->count = 0;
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

bool sample_batch_next(struct sample_batch_reader *reader, struct perf_sample *sample)
{
    const struct sample_batch *batch = reader->batch;
    if (reader->position >= batch->size)
        return false;
    const u64 *at = batch->words + reader->position;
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
    return true;
}
