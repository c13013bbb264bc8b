/* Reads the command line into a request, which borrows its strings. A mistake is an ERROR_USAGE. */
#pragma once

#include "cli/args/request.h"

/* Fills a zeroed request, defaults included. It needs deinit even after a failure. */
struct error *parse_arguments(struct request *request, int count, char **arguments);
