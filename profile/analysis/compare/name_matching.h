/*
 * Decides which names in a comparison stand for the same function.
 *
 * Two names can be the same function only if their stable parts (see name_parts.h) and the last
 * components of their paths agree. That alone would join functions that differ, such as `run` in
 * a/main.py and in b/main.py, or all the anonymous functions of a script. So each such set of names
 * is divided again, first by path and then by position, wherever a subset has a counterpart in
 * every run. Names that are left without counterparts cannot be told apart, and count as one
 * function. Nothing here fails.
 */
#pragma once

#include "profile/selection.h"

/*
 * Returns, for each of the profile's functions, the name under which it and all its matches are
 * shown. That is the heaviest of their names in the inputs, or else in the baseline. Returns NULL
 * if no two names match. The selection must have a baseline, and the caller frees the result.
 */
text_id *match_function_names(const struct selection *selection);
