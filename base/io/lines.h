/*
 * Reads text a line at a time, as any system's editor may have saved it. A line ends in LF, CRLF or
 * CR. Blanks around it and a byte order mark before it are dropped.
 *
 *     struct lines lines = lines_of(&text);
 *     for (char *line; (line = lines_next(&lines));)
 *         use(line, lines.number);
 *
 * The text is cut up in place, so the lines last as long as it does.
 */
#pragma once

#include "base/io/out.h"

struct lines {
    char *rest, *end; /* there must be room for a NUL at `end` */
    size_t number;    /* of the line that was given last, counted from 1 */
    bool lacks_cr;    /* the text is known to have no CR, which makes it faster to split */
};

/* Starts on a memory buffer, which is first turned into UTF-8 if it is in UTF-16. */
struct lines lines_of(struct out *text);

/* Returns NULL at the end. */
char *lines_next(struct lines *lines);
