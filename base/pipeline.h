/*
 * Does a long task in chunks: the pool's owner cuts them off one after another, any thread works on
 * them, and the owner collects them in the order in which they were cut.
 *
 * Only a few chunks exist at a time. Each starts zeroed and is used again after it is collected, so
 * it can keep its buffers.
 */
#pragma once

#include "base/pool.h"

struct pipeline {
    size_t chunk_size; /* the size of the caller's struct for a chunk */

    /* Gives the chunk the next part of the task. Returns false if none is left. */
    bool (*cut)(void *context, void *chunk);
    void (*work)(void *chunk);
    void (*collect)(void *context, void *chunk);

    /* Called at the end for every chunk, even one that was never used. */
    void (*deinit)(void *chunk);
};

void pipeline_run(const struct pipeline *pipeline, void *context, struct pool *pool);
