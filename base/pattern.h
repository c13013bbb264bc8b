/*
 * Regular expressions, matched by PCRE2 a byte at a time, so the text need not be valid UTF-8.
 * docs/transforms.md gives the syntax. A zeroed pattern has no expressions, and matches nothing.
 * Several threads may match against one pattern at once.
 */
#pragma once

#include "base/containers/vec.h"

struct pattern {
    VEC(void *) expressions; /* each is a pcre2_code */
};

void pattern_deinit(struct pattern *pattern);

/* Adds an alternative, unless it is empty. Returns false if it is not a regular expression. */
bool pattern_add(struct pattern *pattern, const char *expression);

/* For substitution.h. Returns a pcre2_code, or NULL if it is not a regular expression. */
void *pattern_compile_with_groups(const char *expression);

static inline bool pattern_is_given(const struct pattern *pattern)
{
    return pattern->expressions.count;
}

/* Whether it matches anywhere in `text`, however long that takes to find. Nothing matches NULL. */
bool pattern_matches(const struct pattern *pattern, const char *text);

enum match_result { MATCH_NO, MATCH_YES, MATCH_GAVE_UP };

/*
 * The same for an expression that came with an input, and may be made to run for hours. An ordinary
 * match is free. A long one is paid for from `*steps_left`, and gives up if those run out.
 */
enum match_result pattern_try_match(const struct pattern *pattern, const char *text,
                                    u64 *steps_left);
