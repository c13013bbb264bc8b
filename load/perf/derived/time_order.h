/*
 * Delivers thread records in order of time, in bounded memory.
 *
 * Records arrive in any order, from any thread. Mostly the recording's rounds show which of them
 * can be released, and few are held. If too many are, as in a recording without rounds, they are
 * sorted and written to a temporary file in runs, and the runs are merged at the end.
 */
#pragma once

#include "base/error.h"
#include "load/perf/derived/thread_record.h"

#include <pthread.h>

typedef void thread_record_fn(void *context, const struct thread_record *record);

struct time_order {
    pthread_mutex_t lock;
    /* The held records are in blocks, which never move, and which the heap can use again. */
    VEC(struct thread_record *) blocks;
    size_t held_count, held_limit;
    int fd;               /* of the temporary file, or -1 */
    VEC(u64) run_lengths; /* in records */
    struct error *error;
};

void time_order_init(struct time_order *order, size_t held_limit);
void time_order_deinit(struct time_order *order);

/* Any thread may call this. The two functions after it need all others to be idle. */
void time_order_add(struct time_order *order, const struct thread_record *records, size_t count);

/* Says that no record earlier than `time` is still to come. It may deliver those that are. */
void time_order_release(struct time_order *order, u64 time, thread_record_fn *deliver,
                        void *context);

/* Delivers all the rest. Fails if the temporary file could not be written or read. */
struct error *time_order_finish(struct time_order *order, thread_record_fn *deliver, void *context);
