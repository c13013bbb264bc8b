/*
 * A batch holds copies of samples, so that they can wait for sideband records or move to another
 * thread.
 *
 * Waiting samples take most of a conversion's memory, so they are packed: a call chain omits the
 * outer frames that it shares with the previous one.
 */
#pragma once

#include "base/containers/vec.h"
#include "parser/perfdata/record.h"

#define BATCH_CAPACITY (512 * KIB)
#define SHARED_FRAME_LIMIT 128

struct sample_batch {
    struct sample_batch *next;
    u64 outer_frames[SHARED_FRAME_LIMIT]; /* of the previous chain; aligned to the end */
    size_t outer_count;

    /* The remaining fields hold no pointers, so they can be written to a file and read back. */
    u64 latest_time, earliest_time;
    u64 count;
    u64 longest_chain;
    u64 size; /* in words */
    u64 words[BATCH_CAPACITY / sizeof(u64)];
};

#define BATCH_PLAIN_OFFSET offsetof(struct sample_batch, latest_time)

static inline void sample_batch_clear(struct sample_batch *batch)
{
    batch->next = NULL;
    batch->earliest_time = UINT64_MAX;
    batch->outer_count = batch->latest_time = batch->count = batch->longest_chain = batch->size = 0;
}

/*
 * Returns false if there is no room. An empty batch has room for any sample. The fields from
 * `data_address` on are copied only `with_payload`, and otherwise read back as 0.
 */
bool sample_batch_add(struct sample_batch *batch, const struct perf_sample *sample,
                      bool with_payload);

/* This many of the most recently read samples stay valid. */
#define BATCH_LIVE_SAMPLES 16

/* A reader starts out zeroed, and can be reused for any number of batches. */
struct sample_batch_reader {
    const struct sample_batch *batch;
    size_t position, count;
    const u64 *chain_end; /* of the last sample */
    VEC(u64) chains;
};

void sample_batch_reader_start(struct sample_batch_reader *reader,
                               const struct sample_batch *batch);
void sample_batch_reader_deinit(struct sample_batch_reader *reader);

/* Returns false at the end of the batch. The sample's arrays are aligned. */
bool sample_batch_next(struct sample_batch_reader *reader, struct perf_sample *sample);
