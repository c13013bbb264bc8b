/*
 * Works out between which times the records of a corrupt part of a file were written.
 *
 * A file is a series of rounds, and a round is each CPU's buffer in turn. So the lost records may
 * be older than records before them in the file, and newer than records after them. Only the round
 * markers bound their times. The neighbouring records do so where the file is seen to be one
 * buffer.
 */
#pragma once

#include "base/containers/vec.h"
#include "parser/perfdata/record.h"

/* A record that has a time. */
struct timed_record {
    u64 time;
    i32 cpu;
};

/* A zeroed struct has no losses. */
struct missing_records {
    /* These describe the file that is being read. */
    struct timed_record previous;
    bool is_out_of_order, awaits_next_record;
    u64 rounds;
    VEC(struct corrupt_part) parts;
    size_t bounded_parts; /* how many of the parts are at least two rounds old */

    VEC(struct perf_corrupt_range) ranges; /* of the files that have ended */
};

void missing_records_deinit(struct missing_records *lost);

/* Notes that records are missing just before `position`. None is older than `watermark`. */
void missing_records_add(struct missing_records *lost, u64 position, u64 watermark,
                         u64 latest_time);

void missing_records_meet_next(struct missing_records *lost, struct timed_record record);

/* Call this for each sound record that has a time, in the order of the file. */
static inline void missing_records_pass(struct missing_records *lost, struct timed_record record)
{
    if (unlikely(lost->awaits_next_record))
        missing_records_meet_next(lost, record);
    lost->is_out_of_order |= record.time < lost->previous.time;
    lost->previous = record;
}

/* The same for a series of such records. */
static inline void missing_records_pass_many(struct missing_records *lost,
                                             struct timed_record first, struct timed_record last,
                                             bool is_out_of_order)
{
    missing_records_pass(lost, first);
    lost->is_out_of_order |= is_out_of_order;
    lost->previous = last;
}

void missing_records_end_round(struct missing_records *lost, u64 latest_time);

/* `is_timed` says whether sideband records have times, or take effect in the order of the file. */
void missing_records_end_file(struct missing_records *lost, bool is_timed);

/* Sorts `ranges`, and merges them into a few ranges that do not overlap. */
void missing_records_finish(struct missing_records *lost);
