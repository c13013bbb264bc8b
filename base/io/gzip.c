#include "base/io/gzip.h"

#include "base/memory.h"

#define ZLIB_CONST
#include <zlib.h>

#define MEMORY_LEVEL 8
#define STEP_SIZE (64 * KIB)

void gzip_piece_compress(struct gzip_piece *piece, const struct out *plain)
{
    const u8 *bytes = (const u8 *)plain->bytes;
    z_stream zlib = {.next_in = bytes, .avail_in = plain->size};
    if (plain->size > UINT32_MAX || deflateInit2(&zlib, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS,
                                                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();
    out_reset(&piece->bytes);
    do {
        zlib.next_out = (u8 *)out_room(&piece->bytes, STEP_SIZE);
        zlib.avail_out = STEP_SIZE;
        deflate(&zlib, Z_SYNC_FLUSH); /* which ends on a whole byte, and leaves the stream open */
        piece->bytes.size += STEP_SIZE - zlib.avail_out;
    } while (!zlib.avail_out);
    deflateEnd(&zlib);
    piece->crc = crc32_z(0, bytes, plain->size);
    piece->plain_size = plain->size;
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
