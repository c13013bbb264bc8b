/*
 * Folded text: lines of "root;caller;leaf COUNT", or of "root;caller;leaf BEFORE AFTER".
 *
 * A name may itself end in a number, so a single line does not say which form it has. The text has
 * two counts only if every line could. Counts may have fractions and exponents, and come out as
 * whole numbers of one common small unit.
 */
#pragma once

#include "base/out.h"
#include "base/vec.h"

#define FOLDED_BAD_LINES_LISTED 8

struct folded_line {
    char *stack;   /* frames between semicolons */
    u64 counts[2]; /* the last on the line is counts[1] */
};

struct folded_bad_line {
    size_t number, offset;
};

struct folded {
    VEC(struct folded_line) lines;
    unsigned counts;                       /* on each line */
    u32 decimals;                          /* the unit of the counts is 10 to the minus this */
    bool overflows;                        /* the counts add up to more than 2^63 */
    VEC(struct folded_bad_line) bad_lines; /* the first few */
    size_t bad_line_count;
};

/* Whether these first bytes of a file could be text. */
bool folded_recognises(struct span start);

/* Cuts up `text`, into which the lines then point. `counts` is 1, 2, or 0 to tell from the text. */
void folded_parse(struct folded *folded, struct out *text, unsigned counts);
void folded_deinit(struct folded *folded);
