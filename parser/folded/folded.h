/*
 * Folded text: lines of "root;caller;leaf COUNT", or of "root;caller;leaf BEFORE AFTER".
 *
 * A name may itself end in a number, so a single line does not say which form it has. The text has
 * two counts only if every line could. Counts may have fractions and exponents, and come out as
 * whole numbers of one common small unit.
 *
 * The text is streamed, and the lines of one stack are added up as they come. So memory follows the
 * distinct stacks, and not the size of the text.
 */
#pragma once

#include "base/containers/interner.h"
#include "base/containers/prefix_tree.h"
#include "parser/source.h"

#define FOLDED_BAD_LINES_LISTED 8

struct folded_count {
    u64 whole, billionths;
};

struct folded_stack {
    struct folded_stack_key {
        u32 callers; /* a node of the tree */
        u32 leaf;    /* a name, which is empty for a line with a count and no frames */
    } key;
    struct folded_count counts[2]; /* the last on the line is counts[1] */
};

struct folded_bad_line {
    size_t number;
    u64 offset;
};

/* Totals of the text, on the assumption that each line has `counts` counts. */
struct folded_survey {
    unsigned counts; /* on each line */
    u32 decimals;    /* the unit of the counts is 10 to the minus this */
    double sum;      /* of all the counts */
    bool has_frames; /* some stack has more than one */
    size_t line_count, bad_line_count;
    struct folded_bad_line bad_lines[FOLDED_BAD_LINES_LISTED]; /* the first few */
};

struct folded {
    struct folded_survey survey;
    struct interner names;
    struct prefix_tree callers;        /* of names */
    TABLE(struct folded_stack) stacks; /* in the order of the text; a key may come twice */

    u64 size;     /* of the whole lines, in bytes */
    u64 cut_size; /* of a last line that a fault in the source left unfinished */
    u64 digest;   /* of the text */
};

struct folded_options {
    unsigned counts;      /* 1, 2, or 0 to tell from the text */
    bool keeps_each_line; /* rather than adding up those of one stack */
    void (*report_progress)(void *context, const struct source *source);
    void *context;
};

/* Whether these first bytes of a file could be text. */
bool folded_recognises(struct span start);

/* Reads the rest of a source that has already given `start`. Needs deinit even after a failure. */
struct error *folded_read(struct folded *folded, struct source *source, struct span start,
                          const struct folded_options *options);
void folded_deinit(struct folded *folded);

/* A count as a whole number of the survey's unit. */
u64 folded_in_unit(const struct folded *folded, struct folded_count count);
