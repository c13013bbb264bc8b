/*
 * Matches a user's pattern against a function's name. Tables and pictures leave out some parts of a
 * name, such as a symbol version, and a name that is copied from them must still match. Nothing
 * here fails.
 */
#pragma once

#include "base/pattern.h"

/* Whether the pattern matches the whole name, or the name as short_name() shows it. */
bool pattern_matches_name(const struct pattern *pattern, const char *name);
