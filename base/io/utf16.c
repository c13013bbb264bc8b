#include "base/io/utf16.h"

#include "base/io/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <iconv.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define UNIT_SIZE 2

struct utf16_decoder {
    iconv_t converter;
    struct out pending; /* the start of a character whose end has not come yet */
};

bool utf16_has_mark(struct span start)
{
    return span_starts(start, "\xff\xfe", UNIT_SIZE) || span_starts(start, "\xfe\xff", UNIT_SIZE);
}

struct utf16_decoder *utf16_decoder_create(void)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        file_check_descriptors_are_left("the converter for UTF-16");
        return NULL;
    }
    struct utf16_decoder *self = NEW(struct utf16_decoder);
    self->converter = converter;
    return self;
}

void utf16_decoder_destroy(struct utf16_decoder *self)
{
    if (!self)
        return;
    iconv_close(self->converter);
    out_deinit(&self->pending);
    free(self);
}

void utf16_decode(struct utf16_decoder *self, struct span piece, struct out *into)
{
    out_bytes(&self->pending, piece.bytes, piece.size);
    char *from = self->pending.bytes;
    size_t left = self->pending.size;
    while (left >= UNIT_SIZE) {
        size_t room = 2 * left;
        char *to = out_room(into, room);
        bool is_invalid =
            iconv(self->converter, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
        into->size = to - into->bytes;
        if (!is_invalid)
            break;
        out_text(into, REPLACEMENT_CHARACTER);
        from += UNIT_SIZE;
        left -= UNIT_SIZE;
    }
    if (left)
        memmove(self->pending.bytes, from, left);
    self->pending.size = left;
}

void utf16_decode_whole(struct out *text)
{
    struct utf16_decoder *decoder = utf16_has_mark(out_span(text)) ? utf16_decoder_create() : NULL;
    if (!decoder)
        return;
    struct out decoded = {0};
    utf16_decode(decoder, out_span(text), &decoded);
    utf16_decoder_destroy(decoder);
    out_deinit(text);
    *text = decoded;
}
