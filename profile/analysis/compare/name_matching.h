/*
 * Decides which names in a comparison stand for the same function.
 *
 * Names can be one function only if their stable parts (see name_parts.h) and the last components
 * of their paths agree. That alone would join functions that differ, such as `run` in a/main.py and
 * in b/main.py, or all the anonymous functions of a script. So each such set of names is divided
 * again, first by path and then by position, wherever each part has a counterpart in every run.
 * Names that are left without counterparts cannot be told apart, and count as one function.
 */
#pragma once

#include "profile/selection.h"

/*
 * For each of the profile's functions, the name that stands for it and for all that it matches.
 * That is the heaviest of their names in the inputs, or else in the baseline. Returns NULL if no
 * two names match. The selection must have a baseline, and the caller frees the result.
 */
text_id *match_function_names(const struct selection *selection);
