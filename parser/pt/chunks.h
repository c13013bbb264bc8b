/*
 * Cuts one buffer of a trace into chunks that can be decoded apart from each other.
 *
 * A chunk begins with a PSB and ends where a later one begins. It also has that PSB's status
 * packets, which say where and when its own last stretch ended:
 *
 *     buffer   ····PSB+ packets PSB+ packets PSB+ packets PSB+ pack│lost│··PSB+ packets
 *     chunks       ├────────────────────────┤╌╌╌╌                          ├──────────┤
 *                                            ├────────────────────┤
 */
#pragma once

#include "base/containers/vec.h"
#include "parser/pt/clock.h"

/* Some of a buffer's bytes, as they lie in a file. */
struct pt_extent {
    int fd;
    u64 file_offset, size;
    u64 offset;    /* in the buffer */
    u64 reference; /* the TSC at about the time that it was copied, or 0 */
    /* What lies between it and the one before. */
    enum { AFTER_NOTHING, AFTER_LOSS, AFTER_SNAPSHOT } after;
};

typedef VEC(struct pt_extent) pt_extents;

/* Makes snapshots that overlap continue each other. Returns 0, or an errno. */
int pt_join_snapshots(pt_extents *extents);

/* Zeroed: empty. */
struct pt_chunk {
    struct out bytes;
    size_t own_size;
    u64 offset, reference;
    u64 time;      /* at its start, or 0 */
    u64 next_time; /* at the start of the buffer's next chunk, or UINT64_MAX */
    enum { BREAKS_NOT, BREAKS_FOR_LOSS, BREAKS_FOR_SNAPSHOT, BREAKS_FOR_GOOD } breaks;
};

struct pt_chunker {
    const pt_extents *extents;
    const struct pt_rates *rates;
    size_t extent;
    u64 extent_used;
    struct out window; /* unbroken bytes; from `start` on, the next chunk's */
    size_t start;
    u64 offset, reference; /* of the byte at `start` */

    bool has_next;
    u64 next_time;
    u64 skipped; /* bytes that had no PSB before them, unless they were all padding */
    int failure; /* an errno, or 0 */
};

/* The extents and the rates are borrowed. */
void pt_chunker_init(struct pt_chunker *chunker, const pt_extents *extents,
                     const struct pt_rates *rates);
void pt_chunker_deinit(struct pt_chunker *chunker);

/* Only while `has_next`. Reuses the chunk's memory. */
void pt_chunker_next(struct pt_chunker *chunker, struct pt_chunk *chunk);

/* These cannot be decoded. 0 if they are only padding. */
u64 pt_bytes_before_first_psb(const pt_extents *extents);

/* The first and the last time that a buffer's packets give, or 0. */
u64 pt_first_time(const pt_extents *extents, const struct pt_rates *rates);
u64 pt_last_time(const pt_extents *extents, const struct pt_rates *rates);
