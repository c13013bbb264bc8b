/* The text of --help, made from the tables of commands and options. Nothing here fails. */
#pragma once

#include "cli/options.h"

/* Static texts that the man page shares. Each example is one indented line, like a command's. */
extern const char program_description[], program_examples[];
extern const char *const exit_status_meanings[STATUS_CONDITION + 1];

/* Writes the help for `options->command`, or for the whole program if that is NULL. */
void write_help(struct out *out, const struct options *options);
