/* Chooses the lines of a function's source to show: those with a cost, and a few around them. */
#pragma once

#include "exporters/annotate/source_lines.h"
#include "profile/analysis/annotate/annotation.h"

struct shown_line {
    text_id file;
    u32 line;         /* 0 for the cost that has no line */
    u32 item;         /* NO_ID for a line that is shown only for its text */
    const char *text; /* or NULL */
};

typedef VEC(struct shown_line) shown_lines;

/* Returns the lines by file and number. The caller frees the vector, and `source` owns the texts.
 */
shown_lines choose_shown_lines(const struct annotation *annotation, u32 function,
                               struct source_lines *source);
