/*
 * Writes text into GitHub Flavored Markdown so that it stays text. A name goes into a code span,
 * because backslashes would not stop a site from turning it into a link, a mention or an emoji.
 * Unless noted, these functions apply text_escape().
 */
#pragma once

#include "base/io/out.h"

enum markdown_place {
    IN_PARAGRAPH,
    IN_CELL, /* where "|" ends the cell, even inside a code span */
};

/* Writes any text as a code span. Empty text writes nothing. */
void markdown_write_code(struct out *out, const char *text, enum markdown_place place);

/* Writes a number or a column's heading as it is, or as a code span if it could be markup. */
void markdown_write_word(struct out *out, const char *text, enum markdown_place place);

/* Writes one of perfconv's own sentences, in which only `backticks` are markup. */
void markdown_write_prose(struct out *out, const char *text, enum markdown_place place);

/* Writes whole lines, which are already escaped, as a fenced code block. */
void markdown_write_block(struct out *out, const char *lines);
