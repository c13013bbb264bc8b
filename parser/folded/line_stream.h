/*
 * Reads a source a line at a time, by the rules of base/io/lines.h. It holds only a small piece of
 * the text, or the longest line if that is larger.
 */
#pragma once

#include "base/io/lines.h"
#include "parser/source.h"

struct line_stream {
    struct source *source;
    struct out text;    /* whole lines, and after them the start of one more */
    size_t whole_size;  /* of the whole lines */
    struct lines lines; /* over the whole lines */
    char first_of_rest; /* the byte after them, in whose place `lines` writes a NUL */
    u64 offset;         /* of `text`, in all the text that the source gives */
    u64 digest;         /* of all that has been read */
    bool has_ended;

    u8 *piece;                     /* the buffer that the source is read into */
    struct utf16_decoder *decoder; /* NULL unless the text is in UTF-16 */
};

/*
 * `start` is what has already been read from the source, which the stream borrows. It needs deinit
 * even after a failure.
 */
struct error *line_stream_init(struct line_stream *stream, struct source *source,
                               struct span start);
void line_stream_deinit(struct line_stream *stream);

/*
 * Reads another piece, which ends the life of earlier lines. Returns false at the end. If the
 * source has a fault, its unfinished last line is never delivered, and stays in `text`.
 */
bool line_stream_refill(struct line_stream *stream);

struct streamed_line {
    char *text;
    size_t number;
    u64 offset;
    bool is_indented; /* blanks were dropped from its start */
};

/* Returns false when the present piece has no more whole lines. */
bool line_stream_next(struct line_stream *stream, struct streamed_line *line);
