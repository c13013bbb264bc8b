/*
 * Turns UTF-16 with a byte order mark, as Windows saves text, into UTF-8. iconv does the work. An
 * unpaired surrogate becomes U+FFFD.
 */
#pragma once

#include "base/io/out.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

struct utf16_decoder;

/* Whether these first bytes of a file are UTF-16's byte order mark. */
bool utf16_has_mark(struct span start);

/* Returns NULL if the C library cannot load its converter. */
struct utf16_decoder *utf16_decoder_create(void);
void utf16_decoder_destroy(struct utf16_decoder *decoder);

/* Appends the next piece of the text to a memory buffer. A piece may end anywhere. */
void utf16_decode(struct utf16_decoder *decoder, struct span piece, struct out *into);

/* Converts a whole memory buffer in place, if it starts with the mark. */
void utf16_decode_whole(struct out *text);
