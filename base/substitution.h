/*
 * Replaces what a regular expression matches, as sed's s command does with the flag g. The
 * expression is as in pattern.h. In the replacement, \1 or $1 is what the first group matched, up
 * to the ninth, and \0 or $0 is the whole match. A backslash makes any other character itself.
 */
#pragma once

#include "base/io/out.h"
#include "base/pattern.h"

struct substitution {
    void *expression;  /* a pcre2_code */
    char *replacement; /* in PCRE2's syntax */
};

/*
 * Reads "REGEX=TEXT", which is divided at the last "=" that has no backslash before it. Returns
 * NULL, or a description of what the rule should have been. Call substitution_deinit() either way.
 */
const char *substitution_init(struct substitution *substitution, const char *rule);
void substitution_deinit(struct substitution *substitution);

/* Appends the new text to `out` if the result is MATCH_YES. It gives up on endless backtracking. */
enum match_result substitute(const struct substitution *substitution, const char *text,
                             struct out *out);
