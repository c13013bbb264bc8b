#include "parser/folded/line_stream.h"

#include "base/containers/hash.h"
#include "base/io/utf16.h"
#include "base/memory.h"
#include "base/text.h"

#define PIECE_SIZE (256 * KIB)

static void append_piece(struct line_stream *self, struct span piece)
{
    self->digest = XXH3_64bits_withSeed(piece.bytes, piece.size, self->digest);
    if (self->decoder)
        utf16_decode(self->decoder, piece, &self->text);
    else
        out_bytes(&self->text, piece.bytes, piece.size);
}

/* Points `lines` at the complete lines in `text`. No line ends before the offset `unsearched`. */
static void find_whole_lines(struct line_stream *self, size_t unsearched)
{
    const char *text = out_string(&self->text);
    size_t end = self->text.size;
    if (!self->has_ended || self->source->fault) {
        /* A CR at the very end may be the first half of a CRLF. */
        end -= !self->has_ended && end > unsearched && text[end - 1] == '\r';
        while (end > unsearched && text[end - 1] != '\n' && text[end - 1] != '\r' && text[end - 1])
            end--;
        end = end > unsearched ? end : 0;
    }
    self->whole_size = end;
    self->first_of_rest = text[end];
    self->lines.rest = self->text.bytes;
    self->lines.end = self->text.bytes + end;
}

struct error *line_stream_init(struct line_stream *self, struct source *source, struct span start)
{
    *self = (struct line_stream){.source = source, .piece = mem_alloc(PIECE_SIZE, 1)};
    if (utf16_has_mark(start)) {
        self->decoder = utf16_decoder_create();
        if (!self->decoder)
            return error_create(ERROR_SYSTEM, source->name,
                                "the text is in UTF-16, and the C library could not load its "
                                "UTF-16 converter; save the file as UTF-8");
    }
    append_piece(self, start);
    find_whole_lines(self, 0);
    return NULL;
}

void line_stream_deinit(struct line_stream *self)
{
    utf16_decoder_destroy(self->decoder);
    out_deinit(&self->text);
    free(self->piece);
}

bool line_stream_refill(struct line_stream *self)
{
    if (self->whole_size) {
        *self->lines.end = self->first_of_rest;
        self->text.size -= self->whole_size;
        memmove(self->text.bytes, self->lines.end, self->text.size);
        self->offset += self->whole_size;
        self->whole_size = 0;
    }
    if (self->has_ended)
        return false;
    size_t searched = self->text.size;
    size_t got = self->source->fault ? 0 : source_read(self->source, self->piece, PIECE_SIZE);
    self->has_ended = got < PIECE_SIZE;
    append_piece(self, (struct span){self->piece, got});
    find_whole_lines(self, searched - (searched > 0));
    return true;
}

bool line_stream_next(struct line_stream *self, struct streamed_line *line)
{
    char *text = lines_next(&self->lines);
    if (!text)
        return false;
    size_t place = text - self->text.bytes;
    *line = (struct streamed_line){text, self->lines.number, self->offset + place,
                                   place && text_is_blank(text[-1])};
    return true;
}
