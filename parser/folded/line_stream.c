#include "parser/folded/line_stream.h"

#include "base/containers/hash.h"
#include "base/io/file.h"
#include "base/text.h"

#include <errno.h>

#define PIECE_SIZE (256 * KIB)
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define UTF16_UNIT_SIZE 2

/* Moves all but an unfinished character from `undecoded` to `text`. */
static void decode(struct line_stream *self)
{
    char *from = self->undecoded.bytes;
    size_t left = self->undecoded.size;
    while (left >= UTF16_UNIT_SIZE) {
        size_t room = 2 * left;
        char *to = out_room(&self->text, room);
        bool is_invalid =
            iconv(self->converter, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
        self->text.size = to - self->text.bytes;
        if (!is_invalid)
            break;
        out_text(&self->text, REPLACEMENT_CHARACTER);
        from += UTF16_UNIT_SIZE;
        left -= UTF16_UNIT_SIZE;
    }
    memmove(self->undecoded.bytes, from, left);
    self->undecoded.size = left;
}

static struct out *raw_buffer(struct line_stream *self)
{
    return self->is_utf16 ? &self->undecoded : &self->text;
}

/* Takes in `size` bytes that have just been put after the end of the raw buffer. */
static void accept_bytes(struct line_stream *self, size_t size)
{
    struct out *raw = raw_buffer(self);
    self->digest = XXH3_64bits_withSeed(raw->bytes + raw->size, size, self->digest);
    raw->size += size;
    if (self->is_utf16)
        decode(self);
}

/* Gives `lines` all up to the last end of a line. There is none before `unsearched`. */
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
    *self = (struct line_stream){.source = source};
    if (span_starts(start, "\xff\xfe", 2) || span_starts(start, "\xfe\xff", 2)) {
        self->converter = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)self->converter == -1) {
            file_check_descriptors_are_left(source->name);
            return error_create(ERROR_SYSTEM, source->name,
                                "it is in UTF-16, and the C library could not load its converter "
                                "for that; save it as UTF-8");
        }
        self->is_utf16 = true;
    }
    memcpy(out_room(raw_buffer(self), start.size), start.bytes, start.size);
    accept_bytes(self, start.size);
    find_whole_lines(self, 0);
    return NULL;
}

void line_stream_deinit(struct line_stream *self)
{
    if (self->is_utf16)
        iconv_close(self->converter);
    out_deinit(&self->text);
    out_deinit(&self->undecoded);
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
    char *room = out_room(raw_buffer(self), PIECE_SIZE);
    size_t got = self->source->fault ? 0 : source_read(self->source, room, PIECE_SIZE);
    self->has_ended = got < PIECE_SIZE;
    accept_bytes(self, got);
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
