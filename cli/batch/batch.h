/*
 * Converts each of many inputs by itself, to several formats.
 *
 * A batch has a part for each format, with the options that the single command would have had. So
 * the outputs are that command's, made by the same code. The batch saves time because the parts
 * share the reading of an input, and the inputs share their symbol files. Small inputs are
 * converted in parallel, but their results and messages are printed in order.
 */
#pragma once

#include "cli/options.h"

/* Fails only if the batch cannot begin. Otherwise `status` is the worst status of any input. */
struct error *run_batch(const struct command_line *line, enum exit_status *status);
