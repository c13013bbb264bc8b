#include "profile/load/batch.h"

#include <string.h>

#define WORDS_PER_LINE 8
#define PREFETCHED_WORDS 48
#define PREFETCH_DISTANCE 256

#define WORDS_IN(size) (((size) + sizeof(u64) - 1) / sizeof(u64))

static size_t words_in_sample(const struct perf_sample *sample)
{
    return WORDS_IN(sizeof *sample) + sample->chain.count + sample->branches.count +
           sample->user_regs.count + WORDS_IN(sample->user_stack.size);
}

static u64 *append(u64 *at, const void *bytes, size_t size)
{
    if (size)
        memcpy(at, bytes, size);
    return at + WORDS_IN(size);
}

/* A batch was last on another CPU, and where each sample lies depends on the one before it. */
static ALWAYS_INLINE void prefetch_after(const struct batch *batch, size_t position)
{
    if (position + PREFETCH_DISTANCE + PREFETCHED_WORDS > ARRAY_SIZE(batch->words))
        return;
    for (size_t word = 0; word < PREFETCHED_WORDS; word += WORDS_PER_LINE)
        __builtin_prefetch(batch->words + position + PREFETCH_DISTANCE + word);
}

bool batch_add(struct batch *batch, const struct perf_sample *sample)
{
    if (words_in_sample(sample) > ARRAY_SIZE(batch->words) - batch->size)
        return false;
    u64 *at = append(batch->words + batch->size, sample, sizeof *sample);
    at = append(at, sample->chain.items, sample->chain.count * sizeof(u64));
    at = append(at, sample->branches.items, sample->branches.count * sizeof(u64));
    at = append(at, sample->user_regs.items, sample->user_regs.count * sizeof(u64));
    at = append(at, sample->user_stack.bytes, sample->user_stack.size);
    batch->size = at - batch->words;
    prefetch_after(batch, batch->size);
    batch->count++;
    batch->latest_time = MAX(batch->latest_time, sample->stamp.time);
    return true;
}

bool batch_next(const struct batch *batch, size_t *position, struct perf_sample *sample)
{
    if (*position >= batch->size)
        return false;
    const u64 *at = batch->words + *position;
    memcpy(sample, at, sizeof *sample);
    sample->chain.items = at += WORDS_IN(sizeof *sample);
    sample->branches.items = at += sample->chain.count;
    sample->user_regs.items = at += sample->branches.count;
    sample->user_stack.bytes = (const u8 *)(at + sample->user_regs.count);
    *position += words_in_sample(sample);
    prefetch_after(batch, *position);
    return true;
}
