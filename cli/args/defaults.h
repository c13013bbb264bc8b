/*
 * The last stage of parsing. It fills in the defaults of options that were not given, and derives
 * the load plan from the command and its options. Nothing here fails.
 */
#pragma once

#include "cli/options.h"

void fill_defaults(struct options *options);

/* Fills in all but the inputs and the number of threads. This is for each command of a batch. */
void fill_command_defaults(struct options *options);
