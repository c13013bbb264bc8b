/* Reads the command line. */
#pragma once

#include "cli/options.h"

/* `line` must be zeroed, and borrows the arguments. A mistake in them is an ERROR_USAGE. */
struct error *parse_arguments(struct command_line *line, int count, char **arguments);
