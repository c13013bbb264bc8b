#include "parser/perfdata/deferred.h"

#include "parser/perfdata/sample.h"

/* A record is at most one round later in the file than any record that follows it in time. */
#define ROUNDS_KEPT 2

struct deferred_chain {
    struct chain_key {
        u64 cookie;
        i64 tid;
    } key;
    VEC(struct perf_sample *) waiting;
    u64 *frames; /* NULL until the CALLCHAIN_DEFERRED record is read */
    size_t frame_count;
    u64 round; /* in which that record was read */
};

static u64 *copy_words(const unaligned_u64 *words, size_t count)
{
    u64 *copy = NEW_ARRAY(u64, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = words[i];
    return copy;
}

static void release_waiting(struct deferred_chain *chain)
{
    vec_foreach (waiting, &chain->waiting)
        free(*waiting);
    vec_deinit(&chain->waiting);
}

void deferred_chains_deinit(struct deferred_chains *deferred)
{
    vec_foreach (chain, &deferred->chains) {
        release_waiting(chain);
        free(chain->frames);
    }
    table_deinit(&deferred->chains);
    vec_deinit(&deferred->joined);
    *deferred = (struct deferred_chains){0};
}

static void emit_joined(struct deferred_chains *deferred, const struct deferred_chain *chain,
                        struct perf_sample sample, sample_fn *emit, void *context)
{
    deferred->joined.count = 0;
    for (size_t i = 0; i < sample.chain.count; i++)
        vec_push(&deferred->joined, sample.chain.items[i]);
    vec_push(&deferred->joined, CONTEXT_USER);
    for (size_t i = 0; i < chain->frame_count; i++)
        vec_push(&deferred->joined, chain->frames[i]);
    sample.chain = (struct words){deferred->joined.items, deferred->joined.count};
    sample.lacks_deferred_frames = !chain->frames;
    emit(context, &sample);
}

static void emit_waiting(struct deferred_chains *deferred, struct deferred_chain *chain,
                         sample_fn *emit, void *context)
{
    vec_foreach (waiting, &chain->waiting)
        emit_joined(deferred, chain, **waiting, emit, context);
    release_waiting(chain);
}

void deferred_add_sample(struct deferred_chains *deferred, const struct perf_sample *sample,
                         sample_fn *emit, void *context)
{
    struct chain_key key = {sample->chain.items[sample->chain.count - 1], sample->tid};
    struct deferred_chain *chain = table_entry(&deferred->chains, &key);
    struct perf_sample head = *sample;
    head.chain.count -= 2;
    if (chain->frames) {
        emit_joined(deferred, chain, head, emit, context);
        return;
    }
    vec_push(&chain->waiting, perf_sample_clone(&head));
}

void deferred_add_frames(struct deferred_chains *deferred, i32 tid, u64 cookie, struct words frames,
                         sample_fn *emit, void *context)
{
    struct chain_key key = {cookie, tid};
    struct deferred_chain *chain = table_entry(&deferred->chains, &key);
    free(chain->frames);
    chain->frames = copy_words(frames.items, frames.count);
    chain->frame_count = frames.count;
    chain->round = deferred->round;
    emit_waiting(deferred, chain, emit, context);
}

void deferred_finish_round(struct deferred_chains *deferred)
{
    deferred->round++;
    if (deferred->chains.count <= 2 * deferred->size_after_pruning)
        return;

    typeof(deferred->chains) kept = {0};
    vec_foreach (chain, &deferred->chains) {
        if (chain->frames && chain->round + ROUNDS_KEPT < deferred->round)
            free(chain->frames);
        else
            *table_entry(&kept, &chain->key) = *chain;
    }
    table_deinit(&deferred->chains);
    deferred->chains = kept;
    deferred->size_after_pruning = kept.count;
}

void deferred_flush(struct deferred_chains *deferred, sample_fn *emit, void *context)
{
    vec_foreach (chain, &deferred->chains)
        emit_waiting(deferred, chain, emit, context);
}
