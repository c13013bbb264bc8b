/* Samples, copied one after another, so that they can wait their turn or go to another thread. */
#pragma once

#include "parser/perfdata/record.h"

#define BATCH_CAPACITY (512 * KIB)

struct batch {
    struct batch *next;

    /* From here on it is plain bytes, which can be written to a file and read back. */
    u64 latest_time;
    u64 count;
    u64 size; /* in words */
    u64 words[BATCH_CAPACITY / sizeof(u64)];
};

#define BATCH_PLAIN_OFFSET offsetof(struct batch, latest_time)

static inline void batch_clear(struct batch *batch)
{
    batch->next = NULL;
    batch->latest_time = batch->count = batch->size = 0;
}

/* False if there is no room. An empty batch has room for any sample. */
bool batch_add(struct batch *batch, const struct perf_sample *sample);

/* Gives the sample at `*position`, which starts at 0 and is moved on. Its words are aligned. */
bool batch_next(const struct batch *batch, size_t *position, struct perf_sample *sample);
