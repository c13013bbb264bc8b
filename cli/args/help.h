/* The text of --help, made from the tables of commands and options. */
#pragma once

#include "cli/options.h"

/* What the man page says too. An example is a line, indented as a command's are. */
extern const char program_description[], program_examples[];
extern const char *const exit_status_meanings[STATUS_CONDITION + 1];

/* For the request's command, or for the program if it has none. */
void write_help(struct out *out, const struct options *options);
