/*
 * gzip, xz and zstd behind one streaming interface.
 *
 * Data is taken for a bomb when it has passed a floor and also expands by more than a ratio. Both
 * are lower for data that is held in memory than for a recording, which only passes through.
 */
#pragma once

#include "base/io/out.h"

#define STREAM_FLOOR (256 * MIB)
#define HELD_FLOOR (32 * MIB)
#define HELD_RATIO 256

static inline bool is_too_much_to_hold(u64 size, u64 stored)
{
    return size > HELD_FLOOR && size / HELD_RATIO > stored;
}

enum codec { CODEC_NONE, CODEC_GZIP, CODEC_XZ, CODEC_ZSTD };

/* Tells from the first six bytes. */
enum codec codec_of(struct span start);

struct decompressor;

struct decompressor *decompressor_create(enum codec codec);
void decompressor_destroy(struct decompressor *decompressor);

/* What comes out will be held, so past `floor` bytes it may expand only by HELD_RATIO. */
void decompressor_expect_holding(struct decompressor *decompressor, u64 floor);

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
 * Appends all of `input` to a memory buffer. False if it is corrupt, cut short, a bomb, or more
 * than `limit`.
 */
bool decompress_all(enum codec codec, struct span input, struct out *into, size_t limit);

/*
 * Fills an empty memory buffer from a stream in zlib's own format, which must give just `size`
 * bytes. That is three times as fast in a build with libdeflate.
 */
bool decompress_zlib(struct span input, struct out *into, size_t size);
