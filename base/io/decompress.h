/*
 * gzip, xz and zstd behind one streaming interface.
 *
 * A stream that only passes through costs no memory, but it does cost time and perhaps temporary
 * space. So a decompressor stops at a ratio of expansion that no real recording reaches.
 */
#pragma once

#include "base/io/out.h"

enum codec { CODEC_NONE, CODEC_GZIP, CODEC_XZ, CODEC_ZSTD };

/* Tells the codec from the first six bytes of a file. */
enum codec codec_of(struct span start);

struct decompressor;

struct decompressor *decompressor_create(enum codec codec);
void decompressor_destroy(struct decompressor *decompressor);

/* Lifts the limit on expansion, for a reader that keeps to base/budget.h. */
void decompressor_allow_any_expansion(struct decompressor *decompressor);

/*
 * Consumes from `input` and returns how much it put `into`. Less than `room` means that the input
 * is used up or that there is a fault. Concatenated frames are read as one.
 */
size_t decompressor_run(struct decompressor *decompressor, struct span *input, u8 *into,
                        size_t room);

/* Why it stopped for good, or NULL: the data is corrupt, or a bomb. */
const char *decompressor_fault(const struct decompressor *decompressor);
bool decompressor_met_bomb(const struct decompressor *decompressor);

/* Whether the input so far ends with a complete frame. */
bool decompressor_is_whole(const struct decompressor *decompressor);

/*
 * Appends all of `input` to a memory buffer. Returns false if the input is corrupt or cut short, or
 * if the result would exceed `limit` or the budget.
 */
bool decompress_all(enum codec codec, struct span input, struct out *into, size_t limit);

/*
 * Fills an empty memory buffer from a stream in zlib's own format, which must give just `size`
 * bytes. That is three times as fast in a build with libdeflate.
 */
bool decompress_zlib(struct span input, struct out *into, size_t size);
