/*
 * Finds where records begin again after corrupt bytes. Records have no marker, so each offset
 * is tried in turn, until one starts a run of records that are sound in every field that can be
 * checked: a known type, an id of one of the events, a size that just fits, a believable time.
 *
 * A stack copy or a raw payload can hold anything, including another recording's records. Where
 * samples have either, the run must therefore go on for longer than any one record can be.
 */
#pragma once

#include "parser/perfdata/framing/raw_record.h"
#include "parser/perfdata/header/header.h"
#include "parser/perfdata/sample.h"

/* Given this many bytes, resync_find() always finds a run or rules out some of them. */
#define RESYNC_LOOKAHEAD (3 * (LARGEST_RECORD_SIZE + (size_t)1))

/* What records are checked against. All of it is borrowed. */
struct resync {
    const struct perf_header *header;
    const u64 *known_time; /* of some sample so far, or 0 */
    struct swap_space *swap_space;
    bool is_among_events;   /* in a pipe: the last record was an ATTR, and more may follow */
    bool events_come_later; /* so only the framing can be checked */
};

/* Whether it is safe to read on after a part of this recording has been lost. */
bool resync_is_possible(const struct resync *resync);

/* Whether a record of this type could have copies of other records within it. */
bool resync_may_hold_any_bytes(const struct resync *resync, u32 type);

/* Whether these bytes are exactly one sound record. */
bool resync_is_sound(const struct resync *resync, struct span record);

/* The same for a record that has been framed. */
bool resync_accepts(const struct resync *resync, struct raw_record record);

/* Whether these bytes would be exactly one sound sample, if they had the right header. */
bool resync_is_sample_without_header(const struct resync *resync, struct span record);

/*
 * Looks for a run of records in `bytes`, which are the last of the stream if `is_end`. Sets
 * `*skipped` to where it starts; or, if the result is false, to how many bytes cannot start one.
 * The time taken is linear in the bytes that are passed.
 */
bool resync_find(const struct resync *resync, struct span bytes, bool is_end, size_t *skipped);
