/*
 * Joins deferred call chains. The chain of a deferred sample ends in a marker and a cookie. Its
 * user frames follow in a CALLCHAIN_DEFERRED record when the thread returns to user space. The
 * thread may be on another CPU by then, so either record can come first in the file, and both are
 * kept for a while.
 */
#pragma once

#include "base/containers/table.h"
#include "parser/perfdata/record.h"

/* A zeroed struct is empty. */
struct deferred_chains {
    TABLE(struct deferred_chain) chains;
    VEC(u64) joined;
    u64 round;
    size_t size_after_pruning;
};

void deferred_chains_deinit(struct deferred_chains *deferred);

static inline bool sample_is_deferred(const struct perf_sample *sample)
{
    size_t count = sample->chain.count;
    return count >= 2 && sample->chain.items[count - 2] == CONTEXT_USER_DEFERRED;
}

/* Both functions call `emit` for each sample whose chain is now complete. */
void deferred_add_sample(struct deferred_chains *deferred, const struct perf_sample *sample,
                         sample_fn *emit, void *context);
void deferred_add_frames(struct deferred_chains *deferred, i32 tid, u64 cookie, struct words frames,
                         sample_fn *emit, void *context);

/* Forgets the frames that no sample can still ask for. */
void deferred_finish_round(struct deferred_chains *deferred);

/* Emits the samples that are still waiting, without user frames. */
void deferred_flush(struct deferred_chains *deferred, sample_fn *emit, void *context);
