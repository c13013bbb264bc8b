/*
 * Runs one command: opens the output, loads the inputs and has the command write. The arguments are
 * borrowed. Errors are returned for main() to print.
 */
#pragma once

#include "cli/commands/command.h"

/* Unless it fails, sets `status` to STATUS_DONE, STATUS_CORRUPT or STATUS_CONDITION. */
struct error *convert(const struct options *options, enum exit_status *status);

/* Reads the categories into the session, if these options use them or name some. */
struct error *prepare_categories(struct session *session, const struct options *options);

/* The `load_and_write` of `perfconv trace`. */
struct error *stream_traces(const struct conversion *conversion, enum exit_status *status);
