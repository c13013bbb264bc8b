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
    u64 return_addr;   /* the top of the ring, or 0 */
    u64 circumstances; /* the address space, the width, and whether a TIP follows */
};

struct pt_repeat {
    struct pt_repeat_key key;
    struct pt_block *first;
    u32 instructions;

    /*
     * It pops `pop_count` earlier return addresses, and leaves `push_count` of its own. Both are in
     * `returns`, from `first_return` on. At its deepest, the ring was `peak` addresses deeper than
     * at the end, and a full ring loses its oldest addresses to those.
     */
    u32 first_return;
    u8 pop_count, push_count, peak;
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
static ALWAYS_INLINE struct pt_repeat_key pt_repeat_key(const struct pt_walker *walker,
                                                        struct pt_run run)
{
    u64 top = walker->returns[walker->return_top % PT_RETURN_DEPTH].runtime_addr;
    return (struct pt_repeat_key){
        .runtime_addr = walker->runtime_addr,
        .tnt_bytes = run.tnt_bytes,
        .return_addr = walker->return_count ? top : 0,
        .circumstances = (u64)pt_space_at(walker->exec_context, walker->runtime_addr) << 32 |
                         walker->width << 1 | (run.tip_size != 0),
    };
}

static inline bool pt_repeat_has_tip(struct pt_repeat_key key)
{
    return key.circumstances & 1;
}

static ALWAYS_INLINE u64 pt_repeat_hash(struct pt_repeat_key key)
{
    return key.runtime_addr * UINT64_C(0x9e3779b97f4a7c15) +
           (key.tnt_bytes + key.circumstances) * UINT64_C(0xc2b2ae3d27d4eb4f) +
           key.return_addr * UINT64_C(0x165667b19e3779f9);
}

static ALWAYS_INLINE bool pt_repeat_applies(const struct pt_repeat *repeat,
                                            const struct pt_return *popped,
                                            const struct pt_walker *walker,
                                            struct pt_repeat_key key)
{
    if (repeat->key.runtime_addr != key.runtime_addr || repeat->key.tnt_bytes != key.tnt_bytes ||
        repeat->key.return_addr != key.return_addr ||
        repeat->key.circumstances != key.circumstances || repeat->pop_count > walker->return_count)
        return false;
    for (u32 i = 1; i < repeat->pop_count; i++) {
        if (walker->returns[(walker->return_top - i) % PT_RETURN_DEPTH].runtime_addr !=
            popped[i].runtime_addr)
            return false;
    }
    return true;
}

static ALWAYS_INLINE void pt_repeat_apply(const struct pt_repeat *repeat, u32 id,
                                          const struct pt_return *pushed, struct pt_walker *walker)
{
    u32 top = walker->return_top - repeat->pop_count;
    for (u32 i = 0; i < repeat->push_count; i++)
        walker->returns[++top % PT_RETURN_DEPTH] = pushed[i];
    u32 count = MIN(walker->return_count - repeat->pop_count + repeat->push_count,
                    (u32)PT_RETURN_DEPTH - repeat->peak);
    bool pops = repeat->ends_in_return & (count != 0);
    walker->return_top = top - pops;
    walker->return_count = count - pops;

    struct pt_steps *steps = walker->steps;
    vec_reserve(&steps->list, 1);
    steps->list.items[steps->list.count++] = (struct pt_step){.first = repeat->first,
                                                              .runtime_addr = walker->runtime_addr,
                                                              .instructions = repeat->instructions,
                                                              .index = id,
                                                              .kind = STEP_REPEAT};
    walker->has_switched = false;
}

/*
 * If a repeat applies, does what walking would have done. `target` is the TIP's, if the key has
 * one. The walker must have no unused bits.
 */
static ALWAYS_INLINE bool pt_repeats_use(struct pt_repeats *repeats, struct pt_walker *walker,
                                         struct pt_repeat_key key, u64 target)
{
    u16 probe = pt_repeat_hash(key) >> (64 - REPEAT_INDEX_BITS);
    for (u32 tries = 0; tries < REPEAT_PROBE_LIMIT && repeats->index[probe]; tries++, probe++) {
        u32 id = repeats->index[probe] - 1;
        const struct pt_repeat *repeat = &repeats->list.items[id];
        const struct pt_return *returns = &repeats->returns.items[repeat->first_return];
        if (!pt_repeat_applies(repeat, returns, walker, key))
            continue;
        repeats->credit++;
        pt_repeat_apply(repeat, id, returns + repeat->pop_count, walker);
        pt_walker_jump(walker, pt_repeat_has_tip(key) ? target : repeat->next_addr, walker->width);
        walker->confirmed = pt_repeat_has_tip(key) ? walker->steps->list.count : walker->confirmed;
        return true;
    }
    return false;
}

/* For a key that had no repeat: returns whether it has come before, and is so worth learning. */
bool pt_repeats_wants(struct pt_repeats *repeats, struct pt_repeat_key key);

/*
 * Learns the walker's steps from `first_step` on, which must all be code, and be exactly those that
 * the key led to.
 */
void pt_repeats_learn(struct pt_repeats *repeats, const struct pt_walker *walker,
                      struct pt_repeat_key key, size_t first_step);
