#include "base/io/decompress.h"

#include "base/budget.h"
#include "base/memory.h"
#include "base/text.h"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#if __has_include(<libdeflate.h>) && !defined(WITHOUT_LIBDEFLATE)
#include <libdeflate.h>
#endif

#define STREAM_FLOOR (256 * MIB)

/* The most repetitive real recordings stay below these ratios. gzip cannot even reach the first. */
#define STREAM_RATIO 4096
#define GZIP_STREAM_RATIO 768

#define DEFLATE_BEST_RATIO 1032
#define XZ_MEMORY_LIMIT (256 * MIB)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct decompressor {
    enum codec codec;
    union {
        z_stream gzip;
        lzma_stream xz;
        ZSTD_DStream *zstd;
    };
    u64 consumed, produced;
    u64 ratio_limit;
    const char *fault;
    bool whole;
};

/* The buffers of one call into a library, which leaves in `used` and `made` how far it got. */
struct step {
    struct span input;
    u8 *output;
    size_t room, used, made;
};

enum codec codec_of(struct span start)
{
    if (span_starts(start, "\x1f\x8b\x08", 3))
        return CODEC_GZIP;
    if (span_starts(start, "\3757zXZ\0", 6))
        return CODEC_XZ;
    /* The second is a skippable frame, with which pzstd opens. */
    if (span_starts(start, "\x28\xb5\x2f\xfd", 4) || span_starts(start, "\x50\x2a\x4d\x18", 4))
        return CODEC_ZSTD;
    return CODEC_NONE;
}

static bool start_xz(lzma_stream *xz)
{
    return lzma_stream_decoder(xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

struct decompressor *decompressor_create(enum codec codec)
{
    struct decompressor *self = NEW(struct decompressor);
    self->codec = codec;
    self->ratio_limit = codec == CODEC_GZIP ? GZIP_STREAM_RATIO : STREAM_RATIO;
    bool started = codec == CODEC_GZIP ? inflateInit2(&self->gzip, GZIP_WINDOW_BITS) == Z_OK
                   : codec == CODEC_XZ ? start_xz(&self->xz)
                                       : (self->zstd = ZSTD_createDStream()) != NULL;
    if (!started)
        out_of_memory();
    return self;
}

void decompressor_destroy(struct decompressor *self)
{
    if (!self)
        return;
    if (self->codec == CODEC_GZIP)
        inflateEnd(&self->gzip);
    else if (self->codec == CODEC_XZ)
        lzma_end(&self->xz);
    else
        ZSTD_freeDStream(self->zstd);
    free(self);
}

void decompressor_allow_any_expansion(struct decompressor *self)
{
    self->ratio_limit = UINT64_MAX;
}

bool decompressor_met_bomb(const struct decompressor *self)
{
    return self->produced > STREAM_FLOOR && self->produced / self->ratio_limit > self->consumed;
}

/* Each of these three returns whether a frame has just ended. */

static bool step_gzip(struct decompressor *self, struct step *step)
{
    z_stream *gzip = &self->gzip;
    gzip->next_in = step->input.bytes;
    gzip->avail_in = MIN(step->input.size, UINT32_MAX);
    gzip->next_out = step->output;
    gzip->avail_out = MIN(step->room, UINT32_MAX);
    int status = inflate(gzip, Z_NO_FLUSH);
    step->used = gzip->next_in - step->input.bytes;
    step->made = gzip->next_out - step->output;
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END)
        self->fault = "the gzip data is corrupt";
    return status == Z_STREAM_END && inflateReset(gzip) == Z_OK;
}

static bool step_xz(struct decompressor *self, struct step *step)
{
    lzma_stream *xz = &self->xz;
    xz->next_in = step->input.bytes;
    xz->avail_in = step->input.size;
    xz->next_out = step->output;
    xz->avail_out = step->room;
    lzma_ret status = lzma_code(xz, LZMA_RUN);
    step->used = step->input.size - xz->avail_in;
    step->made = step->room - xz->avail_out;
    if (status != LZMA_OK && status != LZMA_BUF_ERROR && status != LZMA_STREAM_END)
        self->fault = "the xz data is corrupt";
    return status == LZMA_STREAM_END && start_xz(xz);
}

static bool step_zstd(struct decompressor *self, struct step *step)
{
    ZSTD_inBuffer input = {step->input.bytes, step->input.size, 0};
    ZSTD_outBuffer output = {step->output, step->room, 0};
    size_t status = ZSTD_decompressStream(self->zstd, &output, &input);
    step->used = input.pos;
    step->made = output.pos;
    if (ZSTD_isError(status))
        self->fault = "the zstd data is corrupt";
    return status == 0;
}

size_t decompressor_run(struct decompressor *self, struct span *input, u8 *into, size_t room)
{
    size_t made = 0;
    while (made < room && !self->fault) {
        struct step step = {.input = *input, .output = into + made, .room = room - made};
        bool ended = self->codec == CODEC_GZIP ? step_gzip(self, &step)
                     : self->codec == CODEC_XZ ? step_xz(self, &step)
                                               : step_zstd(self, &step);
        if (!step.used && !step.made)
            break;
        self->whole = ended;
        *input = (struct span){input->bytes + step.used, input->size - step.used};
        made += step.made;
        self->consumed += step.used;
        self->produced += step.made;
        if (decompressor_met_bomb(self))
            self->fault = "the compressed data expands so much that it may be a decompression bomb";
        if (!input->size)
            break;
    }
    return made;
}

const char *decompressor_fault(const struct decompressor *self)
{
    return self->fault;
}

bool decompressor_is_whole(const struct decompressor *self)
{
    return self->whole;
}

bool decompress_all(enum codec codec, struct span input, struct out *into, size_t limit)
{
    struct decompressor *self = decompressor_create(codec);
    size_t room = 256 * KIB, made;
    bool fits;
    do {
        made = decompressor_run(self, &input, (u8 *)out_room(into, room), room);
        into->size += made;
        fits = into->size <= limit && budget_allows(self->produced, self->consumed);
    } while (made == room && fits);
    bool sound = self->whole && !self->fault && fits;
    decompressor_destroy(self);
    return sound;
}

bool decompress_zlib(struct span input, struct out *into, size_t size)
{
    if (size / DEFLATE_BEST_RATIO > input.size)
        return false;
    u8 *room = (u8 *)out_room(into, size);
#ifdef LIBDEFLATE_VERSION_MAJOR
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        out_of_memory();
    bool sound = libdeflate_zlib_decompress(inflater, input.bytes, input.size, room, size, NULL) ==
                 LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
#else
    uLongf made = size;
    bool sound = uncompress(room, &made, input.bytes, input.size) == Z_OK && made == size;
#endif
    into->size = sound ? size : 0;
    return sound;
}
