/*
 * Checks that run before any input is read, so that a mistake does not waste a recording in a pipe.
 * They borrow their arguments, and return the first error.
 */
#pragma once

#include "cli/options.h"

/* Fails if writing to `path` would overwrite an input. A NULL path or "-" is standard output. */
struct error *check_output_is_no_input(const struct options *options, const text_list *inputs,
                                       const char *path);

/*
 * Fails unless the default input, the baseline and the paths of symbols exist. Warns if the
 * output's extension suggests another format.
 */
struct error *check_paths(const struct options *options);
