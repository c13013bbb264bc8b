/*
 * Writes one gzip stream from pieces that are compressed apart, on any threads, and appended in
 * order. The bytes depend only on where the pieces were cut.
 */
#pragma once

#include "base/io/out.h"

/* A zeroed piece is empty. It can be reused, and its owner calls out_deinit() on `bytes`. */
struct gzip_piece {
    struct out bytes;
    u32 crc;
    size_t plain_size;
};

void gzip_piece_compress(struct gzip_piece *piece, const struct out *plain);

/* In a build with ISA-L this is about four times as fast, and the piece may be larger. */
void gzip_piece_compress_quickly(struct gzip_piece *piece, const struct out *plain);

struct gzip_stream {
    struct out *out;
    u32 crc;
    u64 plain_size;
};

void gzip_stream_begin(struct gzip_stream *stream, struct out *out);
void gzip_stream_append(struct gzip_stream *stream, const struct gzip_piece *piece);
void gzip_stream_end(struct gzip_stream *stream);
