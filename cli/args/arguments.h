/* Parses the command line into `struct command_line`, and checks it. */
#pragma once

#include "cli/options.h"

/*
 * Initializes `line`, which borrows the arguments and needs command_line_deinit() even after an
 * error. A mistake in the arguments is an ERROR_USAGE.
 */
struct error *parse_arguments(struct command_line *line, int count, char **arguments);
