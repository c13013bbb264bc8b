/* Options that are each sound, but make no sense together or with the command. */
#pragma once

#include "cli/options.h"

/* Comes before the defaults are filled in. */
struct error *check_combinations(const struct options *options);
