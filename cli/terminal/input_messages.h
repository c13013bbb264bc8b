/* Warnings about one input: its corrupt parts, and what it failed to record. */
#pragma once

#include "cli/options.h"

/* What the user should know of an input. With -q, only its corruption. */
void log_about_input(const struct options *options, const struct profile *profile,
                     const struct input *input);
