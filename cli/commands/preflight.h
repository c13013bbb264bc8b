/* What can be found wrong before any input is read, and so before a pipe is used up in vain. */
#pragma once

#include "cli/options.h"

/* A NULL path or "-" is standard output. */
struct error *check_output_is_no_input(const struct options *options, const text_list *inputs,
                                       const char *path);

/* That the default input, the baseline and the places of symbols exist. Warns of a name for the
 * output that promises another format. */
struct error *check_paths(const struct options *options);
