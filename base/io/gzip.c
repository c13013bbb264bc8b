#include "base/io/gzip.h"

#include "base/budget.h"
#include "base/memory.h"

#define ZLIB_CONST
#include <zlib.h>

#if __has_include(<isa-l/igzip_lib.h>) && !defined(WITHOUT_ISAL)
#define HAS_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#endif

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

#ifdef HAS_ISAL
/*
 * If ISA-L begins with no history, one of its hashes depends on an address, and so now and then
 * does its output. So the first byte goes into a stored block, and becomes its history.
 */
static bool compress_with_isal(struct out *into, const u8 *bytes, u32 size)
{
    out_bytes(out_reset(into), (u8[]){0, 1, 0, 0xfe, 0xff, *bytes}, 6);
    struct isal_zstream *isal = NEW(struct isal_zstream);
    isal_deflate_init(isal);
    isal->level = 1;
    isal->level_buf = mem_zeroed(isal->level_buf_size = ISAL_DEF_LVL1_DEFAULT, 1);
    isal->flush = FULL_FLUSH; /* which ends on a whole byte, and leaves the stream open */
    isal->next_in = (u8 *)bytes + 1;
    isal->avail_in = size - 1;
    isal->avail_out = MIN((u64)size + STEP_SIZE, UINT32_MAX);
    isal->next_out = (u8 *)out_room(into, isal->avail_out);
    bool is_done = isal_deflate_set_dict(isal, (u8 *)bytes, 1) == COMP_OK &&
                   isal_deflate(isal) == COMP_OK && !isal->avail_in && isal->avail_out;
    into->size += isal->total_out;
    free(isal->level_buf);
    free(isal);
    return is_done;
}

/*
 * ISA-L can compress so well that perfconv would refuse to read the file, as one that exceeds its
 * budget. zlib's fastest level cannot, so it is used for such a piece.
 */
void gzip_piece_compress_quickly(struct gzip_piece *piece, const struct out *plain)
{
    const u8 *bytes = (const u8 *)plain->bytes;
    if (plain->size > 1 && plain->size <= UINT32_MAX &&
        compress_with_isal(&piece->bytes, bytes, plain->size) &&
        plain->size / BUDGET_RATIO < piece->bytes.size) {
        piece->crc = crc32_gzip_refl(0, bytes, plain->size);
        piece->plain_size = plain->size;
    } else {
        gzip_piece_compress(piece, plain);
    }
}
#else
void gzip_piece_compress_quickly(struct gzip_piece *piece, const struct out *plain)
{
    gzip_piece_compress(piece, plain);
}
#endif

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
