/* Options that are each sound, but make no sense together or with the command. */
#pragma once

#include "cli/args/request.h"

#define usage_error(...) error_create(ERROR_USAGE, NULL, __VA_ARGS__)

/* Comes before the request's defaults are filled in. */
struct error *check_combinations(const struct request *request);
