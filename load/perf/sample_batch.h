/*
 * A batch holds samples, so that they can wait for sideband records or move to another thread. It
 * refers to runs of samples, all in one window, and has copies of the samples that came one by
 * one.
 *
 * Waiting samples take most of a conversion's memory, so the copies are packed: a call chain omits
 * the outer frames that it shares with the previous one.
 */
#pragma once

#include "base/containers/vec.h"
#include "parser/perfdata/sample_run.h"

#define BATCH_CAPACITY (512 * KIB)
#define SHARED_FRAME_LIMIT 128

struct sample_batch {
    struct sample_batch *next;
    u64 latest_time, earliest_time;
    u64 count;

    struct shared_window *window; /* a reference, or NULL */
    VEC(struct run_records) runs;

    VEC(u64) words; /* the copies */
    u64 longest_chain;
    u64 outer_frames[SHARED_FRAME_LIMIT]; /* of the previous chain; aligned to the end */
    size_t outer_count;
};

struct sample_batch *sample_batch_create(void);
void sample_batch_destroy(struct sample_batch *batch); /* it may be NULL */
void sample_batch_clear(struct sample_batch *batch);

/* Roughly how much memory a batch keeps in use, once it is full. */
static inline size_t sample_batch_size(const struct sample_batch *batch)
{
    return MAX(batch->window ? batch->window->bytes.size : 0, BATCH_CAPACITY);
}

/*
 * Returns false if there is no room. An empty batch has room for any sample. The fields from
 * `data_address` on are copied only `with_payload`, and otherwise read back as 0.
 */
bool sample_batch_add(struct sample_batch *batch, const struct perf_sample *sample,
                      bool with_payload);

/* Returns false if the batch has runs in another window. */
bool sample_batch_add_run(struct sample_batch *batch, const struct sample_run *run);

/* Appends a batch without runs to a file. Returns 0 or an errno value. */
int sample_batch_write(const struct sample_batch *batch, int fd);

/* Reads the next such batch into an empty one, which stays empty at the end of the file. */
int sample_batch_read(struct sample_batch *batch, int fd);

/* This many of the most recently read samples stay valid. */
#define BATCH_LIVE_SAMPLES 32

/* A reader starts out zeroed, and can be reused for any number of batches. */
struct sample_batch_reader {
    const struct sample_batch *batch;
    const struct perf_events *events;
    struct run_records run; /* what is left of the current one */
    size_t next_run;
    size_t position, count; /* of the copies */
    const u64 *chain_end;   /* of the last sample */
    VEC(u64) chains;
};

void sample_batch_reader_start(struct sample_batch_reader *reader, const struct sample_batch *batch,
                               const struct perf_events *events);
void sample_batch_reader_deinit(struct sample_batch_reader *reader);

/* Gives the samples in any order, and false after the last. The sample's arrays are aligned. */
bool sample_batch_next(struct sample_batch_reader *reader, struct perf_sample *sample);
