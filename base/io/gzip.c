#include "base/io/gzip.h"

#include "base/memory.h"

#include <zlib.h>

#if __has_include(<libdeflate.h>) && !defined(WITHOUT_LIBDEFLATE)
#include <libdeflate.h>
#endif

static u32 crc_of(struct span bytes)
{
#ifdef LIBDEFLATE_VERSION_MAJOR /* which is several times as fast */
    return libdeflate_crc32(0, bytes.bytes, bytes.size);
#else
    return crc32_z(0, bytes.bytes, bytes.size);
#endif
}

void gzip_piece_compress_repeats(struct gzip_piece *piece, const struct out *plain,
                                 const struct repeat *repeats, size_t repeat_count)
{
    struct span bytes = {.bytes = (const u8 *)plain->bytes, .size = plain->size};
    if (bytes.size > UINT32_MAX)
        out_of_memory();
    deflate_with_repeats(out_reset(&piece->bytes), bytes, repeats, repeat_count);
    piece->crc = crc_of(bytes);
    piece->plain_size = bytes.size;
}

void gzip_piece_compress(struct gzip_piece *piece, const struct out *plain)
{
    gzip_piece_compress_repeats(piece, plain, NULL, 0);
}

void gzip_stream_begin(struct gzip_stream *stream, struct out *out)
{
    static const u8 header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3 /* Unix */};
    *stream = (struct gzip_stream){.out = out};
    out_bytes(out, header, sizeof header);
}

void gzip_stream_append(struct gzip_stream *stream, const struct gzip_piece *piece)
{
    out_bytes(stream->out, piece->bytes.bytes, piece->bytes.size);
    stream->crc = crc32_combine(stream->crc, piece->crc, (z_off_t)piece->plain_size);
    stream->plain_size += piece->plain_size;
}

static void write_little_endian(struct out *out, u32 value)
{
    for (int shift = 0; shift < 32; shift += 8)
        out_char(out, (char)(value >> shift));
}

void gzip_stream_end(struct gzip_stream *stream)
{
    static const u8 empty_last_block[] = {0x03, 0x00};
    out_bytes(stream->out, empty_last_block, sizeof empty_last_block);
    write_little_endian(stream->out, stream->crc);
    write_little_endian(stream->out, (u32)stream->plain_size);
}
