/* Deals a batch's options out to the commands that --to names. */
#pragma once

#include "cli/args/option_table.h"

/* Fills in the parts, with their defaults. Fails if an option is of use to none of them. */
struct error *make_batch_parts(struct batch_parts *parts, const struct options *options,
                               const given_options *given);
