/*
 * Remembers where a run of TNT bits led, so that the same run need not be walked again. Programs
 * repeat themselves: an interpreter's trace is millions of copies of a few thousand runs.
 *
 * A repeat is the list of steps that some bits gave from one address, up to and including the
 * branch of the TIP after them if there was one. It may contain calls and returns. A return whose
 * call came earlier goes wherever the walker's ring says, so the repeat applies again only if the
 * ring has the same addresses on top. Each use adds a single STEP_REPEAT to the list of steps.
 *
 * Only one thread may use a set of repeats at a time. Nothing here fails: when the set is full, it
 * learns no more.
 */
#pragma once

#include "parser/pt/run.h"
#include "parser/pt/walker.h"

#define REPEAT_INDEX_BITS 16
#define REPEAT_PROBE_LIMIT 16

/* Everything but the deeper return addresses that decides where a walk leads. */
struct pt_repeat_key {
    u64 runtime_addr;
    u64 tnt_bytes;
    u64 return_addr;   /* the top of the ring; it means nothing if the ring is empty */
    u64 circumstances; /* the address space, the width, and whether a TIP follows */
};

struct pt_repeat {
    struct pt_repeat_key key;
    struct pt_block *first;
    u32 instructions;

    /*
     * It pops `pop_count` earlier return addresses, and leaves `push_count` of its own. Both are in
     * `returns`, from `first_return` on. The ring may have been deeper on the way, and a full ring
     * loses its oldest addresses, so at most `depth_limit` are left.
     */
    u32 first_return;
    u8 pop_count, push_count;
    u8 depth_limit;
    bool ends_in_return; /* whose target is in the TIP; it pops one more if the ring has any */

    u32 first_step, step_count;
    u64 next_addr; /* unless a TIP gives it */
};

struct pt_repeats {
    VEC(struct pt_repeat) list;
    VEC(struct pt_step) steps; /* they have no time or cycles */
    VEC(struct pt_return) returns;

    /*
     * Some code hardly repeats, and then looking for repeats only costs time. So when the misses
     * have used up the credit that the hits gave, a number of runs are walked without looking.
     */
    i32 credit;
    u32 runs_to_skip;

    /* Open addressing from a key's hash to an index in `list`, plus one. */
    u16 index[1 << REPEAT_INDEX_BITS];

    /* More bits of the hash of a recent key that had no repeat. Most of those never come again. */
    u8 seen[1 << REPEAT_INDEX_BITS];
};

/* Empties the set. A zeroed set must be cleared before its first use. */
void pt_repeats_clear(struct pt_repeats *repeats);
void pt_repeats_deinit(struct pt_repeats *repeats);

static inline bool pt_repeats_skips_run(struct pt_repeats *repeats)
{
    return repeats->runs_to_skip && repeats->runs_to_skip--;
}

/* The key for walking a run from the walker's position. */
struct pt_repeat_key pt_repeat_key(const struct pt_walker *walker, struct pt_run run);

enum pt_repeats_stop {
    STOPS_AT_LIMIT,
    STOPS_AT_NEW_RUN, /* for which no repeat applies */
    STOPS_AT_OTHER_PACKET,
};

/*
 * Does what walking would have done, for each run that begins in the reader's next `size` bytes,
 * for as long as repeats apply. pt_can_read_run() must hold, and the walker must have no unused
 * bits.
 */
enum pt_repeats_stop pt_repeats_use(struct pt_repeats *repeats, struct pt_walker *walker,
                                    struct pt_reader *reader, size_t size);

/* For a key that had no repeat: returns whether it has come before, and is so worth learning. */
bool pt_repeats_wants(struct pt_repeats *repeats, struct pt_repeat_key key);

/*
 * Learns the walker's steps from `first_step` on, which must all be code, and be exactly those that
 * the key led to.
 */
void pt_repeats_learn(struct pt_repeats *repeats, const struct pt_walker *walker,
                      struct pt_repeat_key key, size_t first_step);
