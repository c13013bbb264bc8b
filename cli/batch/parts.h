/* Deals a batch's options out to the commands that --to names. */
#pragma once

#include "cli/args/options.h"

/* Fills in the request's parts, with their defaults. Fails if an option is of use to none. */
struct error *make_batch_parts(struct request *request, const given_options *given);
