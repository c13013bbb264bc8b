/*
 * Samples, copied one after another, so that they can wait their turn or go to another thread.
 *
 * Those that wait are most of a conversion's memory, so they are packed: a chain leaves out the
 * outer frames that it has in common with the one before it.
 */
#pragma once

#include "base/containers/vec.h"
#include "parser/perfdata/record.h"

#define BATCH_CAPACITY (512 * KIB)
#define SHARED_FRAME_LIMIT 128

struct batch {
    struct batch *next;
    u64 outer_frames[SHARED_FRAME_LIMIT]; /* of the last chain, at the end of the array */
    size_t outer_count;

    /* From here on it is plain bytes, which can be written to a file and read back. */
    u64 latest_time;
    u64 count;
    u64 longest_chain;
    u64 size; /* in words */
    u64 words[BATCH_CAPACITY / sizeof(u64)];
};

#define BATCH_PLAIN_OFFSET offsetof(struct batch, latest_time)

static inline void batch_clear(struct batch *batch)
{
    batch->next = NULL;
    batch->outer_count = batch->latest_time = batch->count = batch->longest_chain = batch->size = 0;
}

/* False if there is no room. An empty batch has room for any sample. */
bool batch_add(struct batch *batch, const struct perf_sample *sample);

/* The last so many samples that were read stay valid. */
#define BATCH_LIVE_SAMPLES 16

/* Zeroed, it is ready for batch_reader_start(), as it is again after the last sample. */
struct batch_reader {
    const struct batch *batch;
    size_t position, count;
    const u64 *chain_end; /* of the last sample */
    VEC(u64) chains;
};

void batch_reader_start(struct batch_reader *reader, const struct batch *batch);
void batch_reader_deinit(struct batch_reader *reader);

/* The sample's words are aligned. */
bool batch_next(struct batch_reader *reader, struct perf_sample *sample);
