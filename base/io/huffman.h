/* Makes canonical Huffman codes, as section 3.2.2 of RFC 1951 defines them. */
#pragma once

#include "base/base.h"

#define HUFFMAN_SYMBOL_LIMIT 288
#define HUFFMAN_LENGTH_LIMIT 15

struct huffman_code {
    u16 bits;   /* reversed, so that the first to be written is the lowest */
    u16 length; /* 0 for a symbol that has no code */
};

/*
 * Gives a code of at most `longest` bits to each symbol that has a count. The first two symbols get
 * one in any case, since some readers refuse a code with fewer. There must be no more symbols than
 * such codes.
 */
void huffman_make_codes(struct huffman_code *codes, const u32 *counts, size_t symbol_count,
                        unsigned longest);
