#include "base/io/deflate.h"

#include "base/io/huffman.h"
#include "base/memory.h"

#include <endian.h>

/* The format's numbers. */
#define WINDOW_SIZE 32768
#define SHORTEST_MATCH 3
#define LONGEST_MATCH 258
#define END_OF_BLOCK 256
#define FIRST_LENGTH_SYMBOL 257
#define LONGEST_MATCH_SYMBOL 285
#define LENGTH_SYMBOLS 286 /* literals and the end of a block are among them */
#define DISTANCE_SYMBOLS 30
#define HEADER_SYMBOLS 19
#define LONGEST_HEADER_CODE 7
enum { BLOCK_STORED = 0, BLOCK_DYNAMIC = 2 };
enum { FEW_ZEROS = 17, MANY_ZEROS = 18 }; /* header symbols for runs of 3 to 10 and 11 to 138 */

#define TOKENS_PER_BLOCK 16384
#define TOKEN_SIZE_LIMIT 6     /* in bytes */
#define HEADER_SIZE_LIMIT 1024 /* likewise */
#define HASH_BITS 14
#define HASHED_SIZE sizeof(u32)
#define MOST_HASHED_IN_A_MATCH 16

/* A literal or a match. The format gives each number of a match as a symbol and extra bits. */
struct token {
    u32 symbol : 9, length_extra : 5;
    u32 distance_symbol : 5, distance_extra : 13;
};

struct bit_writer {
    u8 *at;
    u64 bits;       /* those that do not yet fill a byte */
    unsigned count; /* how many they are */
};

struct deflater {
    struct out *out;
    struct bit_writer writer;
    size_t token_count;
    u32 length_counts[LENGTH_SYMBOLS], distance_counts[DISTANCE_SYMBOLS];
    struct token tokens[TOKENS_PER_BLOCK];
    u32 latest[1 << HASH_BITS]; /* by the hash of four bytes: where they were last seen */
};

/* At most 56 bits may be written at a time. Up to 8 bytes beyond them are overwritten. */
static ALWAYS_INLINE void put_bits(struct bit_writer *writer, u64 bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
    memcpy(writer->at, &(u64){htole64(writer->bits)}, sizeof(u64));
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

/* A block's header lists the lengths of its two codes, in a third code. */
static void write_header(struct bit_writer *writer, const struct huffman_code *codes, size_t count)
{
    static const u8 order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                             11, 4,  12, 3, 13, 2, 14, 1, 15};
    u8 symbols[LENGTH_SYMBOLS + DISTANCE_SYMBOLS], runs[LENGTH_SYMBOLS + DISTANCE_SYMBOLS];
    u32 counts[HEADER_SYMBOLS] = {0};
    size_t token_count = 0;
    for (size_t i = 0; i < count; i += runs[token_count++]) {
        size_t zeros = 0;
        while (zeros < 138 && i + zeros < count && !codes[i + zeros].length)
            zeros++;
        symbols[token_count] = zeros >= 11 ? MANY_ZEROS : zeros >= 3 ? FEW_ZEROS : codes[i].length;
        runs[token_count] = zeros >= 3 ? zeros : 1;
        counts[symbols[token_count]]++;
    }
    struct huffman_code header_codes[HEADER_SYMBOLS];
    huffman_make_codes(header_codes, counts, HEADER_SYMBOLS, LONGEST_HEADER_CODE);

    put_bits(writer, BLOCK_DYNAMIC << 1, 3);
    put_bits(writer, LENGTH_SYMBOLS - FIRST_LENGTH_SYMBOL, 5);
    put_bits(writer, DISTANCE_SYMBOLS - 1, 5);
    put_bits(writer, HEADER_SYMBOLS - 4, 4);
    for (size_t i = 0; i < HEADER_SYMBOLS; i++)
        put_bits(writer, header_codes[order[i]].length, 3);
    for (size_t i = 0; i < token_count; i++) {
        put_bits(writer, header_codes[symbols[i]].bits, header_codes[symbols[i]].length);
        if (symbols[i] == FEW_ZEROS)
            put_bits(writer, runs[i] - 3, 3);
        if (symbols[i] == MANY_ZEROS)
            put_bits(writer, runs[i] - 11, 7);
    }
}

/* How many extra bits follow each symbol. */
static unsigned length_extra_size(unsigned symbol)
{
    unsigned index = symbol - FIRST_LENGTH_SYMBOL;
    return index < 8 || symbol == LONGEST_MATCH_SYMBOL ? 0 : index / 4 - 1;
}

static unsigned distance_extra_size(unsigned symbol)
{
    return symbol < 4 ? 0 : symbol / 2 - 1;
}

static void write_block(struct deflater *self)
{
    struct huffman_code codes[LENGTH_SYMBOLS + DISTANCE_SYMBOLS],
        *distances = codes + LENGTH_SYMBOLS;
    self->length_counts[END_OF_BLOCK] = 1;
    huffman_make_codes(codes, self->length_counts, LENGTH_SYMBOLS, HUFFMAN_LENGTH_LIMIT);
    huffman_make_codes(distances, self->distance_counts, DISTANCE_SYMBOLS, HUFFMAN_LENGTH_LIMIT);

    struct bit_writer writer = self->writer;
    u8 *start = writer.at =
        (u8 *)out_room(self->out, HEADER_SIZE_LIMIT + self->token_count * TOKEN_SIZE_LIMIT);
    write_header(&writer, codes, ARRAY_SIZE(codes));
    for (size_t i = 0; i < self->token_count; i++) {
        struct token token = self->tokens[i];
        u64 bits = codes[token.symbol].bits;
        unsigned count = codes[token.symbol].length;
        if (token.symbol >= FIRST_LENGTH_SYMBOL) {
            struct huffman_code distance = distances[token.distance_symbol];
            bits |= (u64)token.length_extra << count;
            count += length_extra_size(token.symbol);
            bits |= (distance.bits | (u64)token.distance_extra << distance.length) << count;
            count += distance.length + distance_extra_size(token.distance_symbol);
        }
        put_bits(&writer, bits, count);
    }
    put_bits(&writer, codes[END_OF_BLOCK].bits, codes[END_OF_BLOCK].length);
    self->out->size += writer.at - start;
    self->writer = writer;

    self->token_count = 0;
    memset(self->length_counts, 0, sizeof self->length_counts);
    memset(self->distance_counts, 0, sizeof self->distance_counts);
}

/* A stored block begins on a whole byte, so an empty one pads the others. */
static void write_padding(struct deflater *self)
{
    u8 *start = self->writer.at = (u8 *)out_room(self->out, HEADER_SIZE_LIMIT);
    put_bits(&self->writer, BLOCK_STORED << 1, 3);
    put_bits(&self->writer, 0, -self->writer.count % 8);
    put_bits(&self->writer, 0xffff0000, 32); /* its size, and the complement of that */
    self->out->size += self->writer.at - start;
}

static ALWAYS_INLINE void add_token(struct deflater *self, struct token token)
{
    self->length_counts[token.symbol]++;
    self->tokens[self->token_count++] = token;
    if (unlikely(self->token_count == TOKENS_PER_BLOCK))
        write_block(self);
}

static unsigned highest_bit(u32 number)
{
    return 31 - __builtin_clz(number);
}

/* The match may be of any length from SHORTEST_MATCH up. */
static ALWAYS_INLINE void add_match(struct deflater *self, size_t length, u32 distance)
{
    u32 back = distance - 1, back_bits = highest_bit(back | 2) - 1;
    struct token token = {.distance_symbol = 2 * back_bits + (back >> back_bits),
                          .distance_extra = back % BIT(back_bits)};
    while (length) {
        u32 part = length <= LONGEST_MATCH ? length : MIN(length - SHORTEST_MATCH, LONGEST_MATCH);
        u32 more = part - SHORTEST_MATCH, more_bits = highest_bit(more | 4) - 2;
        bool is_longest = part == LONGEST_MATCH;
        token.symbol = is_longest ? LONGEST_MATCH_SYMBOL
                                  : FIRST_LENGTH_SYMBOL + 4 * more_bits + (more >> more_bits);
        token.length_extra = is_longest ? 0 : more % BIT(more_bits);
        self->distance_counts[token.distance_symbol]++;
        add_token(self, token);
        length -= part;
    }
}

static ALWAYS_INLINE u32 load_u32(const u8 *bytes)
{
    u32 word;
    memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

/* Where the bytes from `at` on stop being those that lie `distance` before them. */
static ALWAYS_INLINE size_t end_of_match(struct span plain, size_t at, size_t distance)
{
    for (; at + sizeof(u64) <= plain.size; at += sizeof(u64)) {
        u64 here, before;
        memcpy(&here, plain.bytes + at, sizeof here);
        memcpy(&before, plain.bytes + at - distance, sizeof before);
        if (here != before)
            return at + __builtin_ctzll(le64toh(here ^ before)) / 8;
    }
    while (at < plain.size && plain.bytes[at] == plain.bytes[at - distance])
        at++;
    return at;
}

static ALWAYS_INLINE u32 *latest_of(struct deflater *self, const u8 *bytes)
{
    return &self->latest[load_u32(bytes) * 0x9e3779b1U >> (32 - HASH_BITS)];
}

/* Adds tokens from `at` to `stop`, and returns where the last one ends, which may be beyond it. */
static size_t search(struct deflater *self, struct span plain, size_t at, size_t stop)
{
    size_t hashable = plain.size - MIN(plain.size, HASHED_SIZE - 1);
    while (at < MIN(stop, hashable)) {
        u32 *latest = latest_of(self, plain.bytes + at), distance = at - *latest;
        *latest = at;
        if (distance - 1 >= WINDOW_SIZE ||
            load_u32(plain.bytes + at) != load_u32(plain.bytes + at - distance)) {
            add_token(self, (struct token){.symbol = plain.bytes[at++]});
            continue;
        }
        size_t end = end_of_match(plain, at + HASHED_SIZE, distance);
        add_match(self, end - at, distance);
        size_t hashed = MIN(at + MOST_HASHED_IN_A_MATCH, hashable);
        while (++at < MIN(end, hashed))
            *latest_of(self, plain.bytes + at) = at;
        at = end;
    }
    while (at < stop)
        add_token(self, (struct token){.symbol = plain.bytes[at++]});
    return at;
}

void deflate_with_repeats(struct out *out, struct span plain, const struct repeat *repeats,
                          size_t repeat_count)
{
    struct deflater *self = NEW(struct deflater);
    self->out = out;
    size_t at = 0;
    for (size_t i = 0; i < repeat_count; i++) {
        if (repeats[i].distance > WINDOW_SIZE)
            continue;
        at = search(self, plain, at, repeats[i].start);
        if (at + HASHED_SIZE > repeats[i].end)
            continue;
        size_t end = end_of_match(plain, repeats[i].end, repeats[i].distance);
        add_match(self, end - at, repeats[i].distance);
        at = end;
    }
    search(self, plain, at, plain.size);
    if (self->token_count)
        write_block(self);
    write_padding(self);
    free(self);
}
