/*
 * Regular expressions as pprof's users write them. The C library does the matching, and what it
 * would read in another way than RE2 does (\d, (?i), a backslash in brackets) is first respelled or
 * refused. A zeroed pattern has no expressions, and matches nothing.
 */
#pragma once

#include "base/containers/vec.h"

#include <regex.h>

struct pattern {
    VEC(regex_t *) expressions;
};

void pattern_deinit(struct pattern *pattern);

/* Adds an alternative, unless it is empty. False if it is no regular expression. */
bool pattern_add(struct pattern *pattern, const char *expression);

static inline bool pattern_is_given(const struct pattern *pattern)
{
    return pattern->expressions.count;
}

/* Anywhere in `text`. Nothing matches NULL. */
bool pattern_matches(const struct pattern *pattern, const char *text);
