/*
 * Folded text: lines of "root;caller;leaf COUNT", or of "root;caller;leaf BEFORE AFTER".
 *
 * A name may itself end in a number, so a single line does not say which form it has. The text has
 * two counts only if every line could. Counts may have fractions and exponents, and come out as
 * whole numbers of one common small unit.
 */
#pragma once

#include "base/lines.h"

#define FOLDED_BAD_LINES_LISTED 8

struct folded_line {
    char *stack;   /* frames between semicolons */
    u64 counts[2]; /* the last on the line is counts[1] */
};

struct folded_bad_line {
    size_t number, offset;
};

struct folded {
    unsigned counts; /* on each line */
    u32 decimals;    /* the unit of the counts is 10 to the minus this */
    bool overflows;  /* the counts add up to more than 2^63 */
    bool has_frames; /* some stack has more than one */
    size_t line_count, bad_line_count;
    struct folded_bad_line bad_lines[FOLDED_BAD_LINES_LISTED]; /* the first few */

    struct lines unread;
};

/* Whether these first bytes of a file could be text. */
bool folded_recognises(struct span start);

/* Looks through `text`, and cuts it up. `counts` is 1, 2, or 0 to tell from the text. */
void folded_survey(struct folded *folded, struct out *text, unsigned counts);

/* The next good line, which points into the text. False at the end. */
bool folded_next_line(struct folded *folded, struct folded_line *line);
