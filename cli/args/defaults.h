/* Works out all that follows from a command and its options, and what they leave unsaid. */
#pragma once

#include "cli/options.h"

void fill_defaults(struct options *options);

/* Only what depends on the command, and not the inputs or the threads: for a part of a batch. */
void fill_command_defaults(struct options *options);
