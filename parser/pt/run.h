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

/*
 * Returns the next run without moving the reader. The run is empty near the end of the bytes, and
 * if more than seven TNTs come next, since so long a run would seldom come again. A TIP of a rare
 * form is not part of a run.
 */
static ALWAYS_INLINE struct pt_run pt_peek_run(const struct pt_reader *reader)
{
    struct pt_run run = {0};
    if (reader->end - reader->at < (ptrdiff_t)(2 * sizeof(u64)) || reader->item_size)
        return run;

    /*
     * A short TNT is an even byte other than 0 and 2. The lowest bit that is set in `others` is the
     * top bit of the first byte that is not one.
     */
    const u64 ones = UINT64_MAX / 0xff;
    u64 word = pt_word_at(reader->at), high_bits = word & 0xfc * ones;
    u64 others = (word << 7 | ((high_bits - ones) & ~high_bits)) & 0x80 * ones;
    if (!others)
        return run;
    run.tnt_size = __builtin_ctzll(others) / 8;
    run.tnt_bytes = word & (((others & -others) >> 7) - 1);

    /* These forms replace the low 16 or 32 bits of the last IP, or have 48 and extend the sign. */
    enum { TIP_16 = 0x2d, TIP_48 = 0x6d, NEXT_FORM = 0x20 };
    word = pt_word_at(reader->at + run.tnt_size);
    u8 opcode = word;
    if (opcode < TIP_16 || opcode > TIP_48 || opcode % NEXT_FORM != TIP_16 % NEXT_FORM)
        return run;
    u32 ip_size = 2 * (opcode / NEXT_FORM);
    u64 mask = BIT(8 * ip_size) - 1;
    u64 upper = opcode == TIP_48 ? -(word >> (8 + 47) & 1) : reader->last_ip;
    run.target = (word >> 8 & mask) | (upper & ~mask);
    run.tip_size = 1 + ip_size;
    return run;
}

/* Moves past a run that pt_peek_run() has just returned. */
static inline void pt_skip_run(struct pt_reader *reader, struct pt_run run)
{
    reader->at += run.tnt_size + run.tip_size;
    reader->last_ip = run.tip_size ? run.target : reader->last_ip;
}
