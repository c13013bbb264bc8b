/*
 * Nearly all of a trace is runs: a few short TNTs, and then a TIP. This finds the next run without
 * decoding its TNTs, and with hardly a branch that the CPU could mispredict.
 */
#pragma once

#include "parser/pt/packet.h"

#include <endian.h>
#include <string.h>

struct pt_run {
    u64 tnt_bytes;             /* up to seven, the first lowest; the others are 0 */
    u64 target;                /* of the TIP */
    size_t tnt_size, tip_size; /* in bytes; either or both may be 0 */
};

static inline u64 pt_word_at(const u8 *bytes)
{
    u64 word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* pt_run_at() may read this many bytes. */
#define PT_RUN_READ_SIZE (2 * sizeof(u64))

/*
 * The run is empty if more than seven TNTs come next, since so long a run would seldom come again.
 * A TIP of a rare form is not part of a run.
 */
static ALWAYS_INLINE struct pt_run pt_run_at(const u8 *bytes, u64 last_ip)
{
    /*
     * A short TNT is an even byte other than 0 and 2. The lowest bit that is set in `others` is the
     * top bit of the first byte that is not one.
     */
    const u64 ones = UINT64_MAX / 0xff;
    u64 word = pt_word_at(bytes), high_bits = word & 0xfc * ones;
    u64 others = (word << 7 | ((high_bits - ones) & ~high_bits)) & 0x80 * ones;
    if (unlikely(!others))
        return (struct pt_run){0};
    struct pt_run run = {.tnt_bytes = word & (others ^ (others - 1)) >> 8,
                         .tnt_size = (u32)__builtin_ctzll(others) / 8};

    /* These forms replace the low 16 or 32 bits of the last IP, or have 48 and extend the sign. */
    enum { TIP_16 = 0x2d, TIP_32 = 0x4d, TIP_48 = 0x6d };
    static const u64 replaced_bits[UINT8_MAX + 1] = {
        [TIP_16] = UINT16_MAX, [TIP_32] = UINT32_MAX, [TIP_48] = UINT64_MAX};
    word = pt_word_at(bytes + run.tnt_size);
    u64 replaced = replaced_bits[(u8)word];
    if (unlikely(!replaced))
        return run;
    run.target = last_ip ^ ((last_ip ^ (u64)((i64)(word << 8) >> 16)) & replaced);
    run.tip_size = 1 + 2 * ((u8)word >> 5); /* its top three bits count pairs of bytes */
    return run;
}

/* Whether pt_run_at() may be used at the reader's position. */
static inline bool pt_can_read_run(const struct pt_reader *reader)
{
    return reader->end - reader->at >= (ptrdiff_t)PT_RUN_READ_SIZE && !reader->item_size;
}
