#include "base/pipeline.h"

#include "base/memory.h"

/* Enough that no thread is idle while the owner works on a chunk itself. */
#define CHUNKS_PER_THREAD 3

/* One owner cannot keep more than this many going, and each takes memory. */
#define MOST_CHUNKS 64

/* Chunks run on different CPUs, so each has its own pair of cache lines. */
#define CHUNK_ALIGNMENT (2 * (size_t)CACHE_LINE_SIZE)

void pipeline_run(const struct pipeline *pipeline, void *context, struct pool *pool)
{
    size_t count = MIN(CHUNKS_PER_THREAD * (size_t)pool_threads(pool), MOST_CHUNKS);
    size_t stride = (pipeline->chunk_size / CHUNK_ALIGNMENT + 1) * CHUNK_ALIGNMENT;
    u8 *chunks = memset(mem_aligned(count * stride, CHUNK_ALIGNMENT), 0, count * stride);
    struct job_group *jobs = NEW_ARRAY(struct job_group, count);

    size_t cut = 0, collected = 0;
    for (bool has_more = true; has_more || collected < cut;) {
        if (has_more && cut - collected < count) {
            void *chunk = chunks + cut % count * stride;
            has_more = pipeline->cut(context, chunk);
            if (has_more)
                pool_submit(pool, &jobs[cut++ % count], pipeline->work, chunk);
        } else {
            pool_help_until(pool, &jobs[collected % count]);
            pipeline->collect(context, chunks + collected++ % count * stride);
        }
    }
    for (size_t i = 0; i < count; i++)
        pipeline->deinit(chunks + i * stride);
    free(jobs);
    free(chunks);
}
