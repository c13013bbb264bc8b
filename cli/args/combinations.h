/* Finds options that are each valid, but conflict with one another or with the command. */
#pragma once

#include "cli/options.h"

/* Returns an ERROR_USAGE or NULL. Call it before the defaults are filled in. */
struct error *check_combinations(const struct options *options);
