/* gzip, xz and zstd behind one streaming interface. */
#pragma once

#include "base/out.h"

enum codec { CODEC_NONE, CODEC_GZIP, CODEC_XZ, CODEC_ZSTD };

/* Tells from the first six bytes. */
enum codec codec_of(struct span start);

struct decompressor;

struct decompressor *decompressor_create(enum codec codec);
void decompressor_destroy(struct decompressor *decompressor);

/*
 * Consumes from `input` and returns how much it put `into`. Less than `room` means that the input
 * is used up or that there is a fault. Concatenated frames are read as one.
 */
size_t decompressor_run(struct decompressor *decompressor, struct span *input, u8 *into,
                        size_t room);

/*
 * Why it stopped for good, or NULL. Besides corrupt data that can be a bomb: more than 256 MiB of
 * output at a ratio above 4,096. The most repetitive real recordings stay far below that.
 */
const char *decompressor_fault(const struct decompressor *decompressor);

/* Whether the input so far ends with a complete frame. */
bool decompressor_is_whole(const struct decompressor *decompressor);

/* Appends all of `input` to a memory buffer. False if it is corrupt, cut or larger than `limit`. */
bool decompress_all(enum codec codec, struct span input, struct out *into, size_t limit);

/*
 * Fills an empty memory buffer from a stream in zlib's own format, which must give just `size`
 * bytes. That is three times as fast in a build with libdeflate.
 */
bool decompress_zlib(struct span input, struct out *into, size_t size);
