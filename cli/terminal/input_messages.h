/*
 * Warnings about one input: where it is corrupt, and what it failed to record. Nothing here fails.
 */
#pragma once

#include "cli/options.h"

/*
 * Logs all the warnings and notes about an input. With -q, logs only its corruption and why a trace
 * gave nothing.
 */
void log_input_warnings(const struct options *options, const struct profile *profile,
                        const struct input *input);
