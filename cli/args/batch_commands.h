/* Distributes the options of `perfconv batch` among the commands that --to names. */
#pragma once

#include "cli/args/option_table.h"

/*
 * Gives each command its own options, with defaults filled in. Fails if none of the commands takes
 * some option, or if one of them refuses a combination. command_line_deinit() frees the result,
 * even after an error.
 */
struct error *make_batch_commands(struct batch_commands *batch, const struct options *options,
                                  const given_options *given);
