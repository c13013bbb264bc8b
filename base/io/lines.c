#include "base/io/lines.h"

#include "base/io/utf16.h"
#include "base/text.h"

struct lines lines_of(struct out *text)
{
    utf16_decode_whole(text);
    char *end = out_room(text, 1);
    return (struct lines){
        .rest = text->bytes, .end = end, .lacks_cr = !memchr(text->bytes, '\r', text->size)};
}

char *lines_next(struct lines *lines)
{
    char *line = lines->rest;
    while (line < lines->end && !*line) /* a hole in the file, or a line that was cut before */
        line++;
    if (line >= lines->end)
        return NULL;
    *lines->end = '\0';
    char *stop = lines->lacks_cr ? strchrnul(line, '\n') : line + strcspn(line, "\r\n");
    lines->rest = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
    lines->number++;

    while (stop > line && text_is_blank(stop[-1]))
        stop--;
    *stop = '\0';
    if (text_starts(line, UTF8_BYTE_ORDER_MARK))
        line += strlen(UTF8_BYTE_ORDER_MARK);
    while (text_is_blank(*line))
        line++;
    return line;
}
