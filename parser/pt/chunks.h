/*
 * Cuts one AUX buffer of a trace into chunks that can be decoded independently.
 *
 * A chunk begins at a PSB and ends at a later one. It also has a copy of that later PSB's status
 * packets (PSB+), which give the address and the time at which the chunk's own code ended:
 *
 *     buffer   ····PSB+ packets PSB+ packets PSB+ packets PSB+ pack│lost│··PSB+ packets
 *     chunks       ├────────────────────────┤╌╌╌╌                          ├──────────┤
 *                                            ├────────────────────┤
 */
#pragma once

#include "base/containers/vec.h"
#include "parser/pt/clock.h"

/* A contiguous piece of a buffer, and where it is in a file. */
struct pt_extent {
    int fd;
    u64 file_offset, size;
    u64 offset;    /* in the buffer */
    u64 reference; /* the TSC at about the time when perf copied the piece, or 0 */
    /* What separates this extent from the previous one. */
    enum { AFTER_NOTHING, AFTER_LOSS, AFTER_SNAPSHOT } after;
};

typedef VEC(struct pt_extent) pt_extents;

/*
 * Trims the bytes that a snapshot repeats from the previous one, so that the two read as one
 * stream. Returns 0, or an errno.
 */
int pt_join_snapshots(pt_extents *extents);

/* A zeroed chunk is empty. Its owner frees `bytes`. */
struct pt_chunk {
    struct out bytes;
    size_t own_size; /* of `bytes`, not counting the copy from the next chunk */
    u64 offset, reference;
    u64 time;      /* at its start, or 0 */
    u64 next_time; /* at the start of the buffer's next chunk, or UINT64_MAX */
    enum { CHUNK_CONTINUES, CHUNK_BEFORE_LOSS, CHUNK_ENDS_SNAPSHOT, CHUNK_ENDS_BUFFER } end;
};

/* Advances a clock to the PSB that follows the chunk, if the chunk has a copy of that. */
struct pt_clock pt_chunk_clock_at_end(const struct pt_chunk *chunk, struct pt_clock clock);

struct pt_chunker {
    const pt_extents *extents;
    const struct pt_rates *rates;
    size_t extent;
    u64 extent_used;
    struct out window; /* contiguous bytes of the buffer; the next chunk begins at `start` */
    size_t start;
    u64 offset, reference; /* of the byte at `start` */

    bool has_next;
    u64 next_time;
    u64 skipped; /* bytes that came before any PSB, not counting runs of padding */
    int failure; /* an errno, or 0 */
};

/* The extents and the rates are borrowed. */
void pt_chunker_init(struct pt_chunker *chunker, const pt_extents *extents,
                     const struct pt_rates *rates);
void pt_chunker_deinit(struct pt_chunker *chunker);

/* Reads the next chunk, reusing the memory of `chunk`. Call it only while `has_next` is true. */
void pt_chunker_next(struct pt_chunker *chunker, struct pt_chunk *chunk);

/* Counts the undecodable bytes before the first PSB. Returns 0 if they are all padding. */
u64 pt_bytes_before_first_psb(const pt_extents *extents);

/* These return the first and the last time in a buffer's packets, or 0 if there is none. */
u64 pt_first_time(const pt_extents *extents, const struct pt_rates *rates);
u64 pt_last_time(const pt_extents *extents, const struct pt_rates *rates);
