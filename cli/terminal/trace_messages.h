/* Warnings and errors about the decoding of an Intel PT trace. The arguments are borrowed. */
#pragma once

#include "cli/options.h"

/*
 * Warns of the trace's gaps, and of what the decoder had to guess. With -q, logs only why nothing
 * could be decoded.
 */
void log_trace_warnings(const struct options *options, const struct input *input);

/* Fails if the command would show a trace, and there is none or none of it was decoded. */
struct error *check_trace_was_decoded(const struct options *options, const struct profile *profile);
