#include "base/io/huffman.h"

#include "base/containers/radix_sort.h"

/*
 * Joins the two lightest trees until one is left, and returns its height. The leaves are sorted and
 * the joined trees arise in order, so the lightest is always the next of one of those two lists.
 */
static unsigned find_lengths(struct huffman_code *codes, const struct keyed_id *leaves,
                             size_t count)
{
    u64 weights[HUFFMAN_SYMBOL_LIMIT];           /* of the joined trees */
    u16 parents[2 * HUFFMAN_SYMBOL_LIMIT] = {0}; /* of the leaves, and then of those trees */
    size_t leaf = 0, tree = 0;
    for (size_t joined = 0; joined + 1 < count; joined++) {
        weights[joined] = 0;
        for (int side = 0; side < 2; side++) {
            bool is_leaf = tree == joined || (leaf < count && leaves[leaf].key <= weights[tree]);
            parents[is_leaf ? leaf : count + tree] = joined;
            weights[joined] += is_leaf ? leaves[leaf++].key : weights[tree++];
        }
    }

    u16 depths[HUFFMAN_SYMBOL_LIMIT] = {0}, height = 0;
    for (size_t below = count - 2; below > 0; below--)
        depths[below - 1] = depths[parents[count + below - 1]] + 1;
    for (size_t i = 0; i < count; i++) {
        codes[leaves[i].id].length = depths[parents[i]] + 1;
        height = MAX(height, codes[leaves[i].id].length);
    }
    return height;
}

static u16 reverse_bits(unsigned bits, unsigned length)
{
    unsigned reversed = 0;
    for (; length; length--, bits >>= 1)
        reversed = reversed << 1 | (bits & 1);
    return reversed;
}

void huffman_make_codes(struct huffman_code *codes, const u32 *counts, size_t symbol_count,
                        unsigned longest)
{
    struct keyed_id leaves[HUFFMAN_SYMBOL_LIMIT] = {{.key = MAX(counts[0], 1), .id = 0},
                                                    {.key = MAX(counts[1], 1), .id = 1}};
    size_t count = 2;
    for (u32 symbol = count; symbol < symbol_count; symbol++) {
        codes[symbol] = (struct huffman_code){0};
        if (counts[symbol])
            leaves[count++] = (struct keyed_id){.key = counts[symbol], .id = symbol};
    }
    radix_sort(leaves, count);

    /* Halving the counts evens them out, which makes the tree lower. */
    while (find_lengths(codes, leaves, count) > longest) {
        for (size_t i = 0; i < count; i++)
            leaves[i].key = (leaves[i].key + 1) / 2;
    }

    unsigned next[HUFFMAN_LENGTH_LIMIT + 2] = {0}; /* by length: the next code */
    for (size_t i = 0; i < count; i++)
        next[codes[leaves[i].id].length + 1]++;
    for (unsigned length = 2; length <= longest; length++)
        next[length] = 2 * (next[length - 1] + next[length]);
    for (struct huffman_code *code = codes; code < codes + symbol_count; code++)
        code->bits = reverse_bits(next[code->length]++, code->length);
}
