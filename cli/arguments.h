/* Reads the command line. */
#pragma once

#include "cli/request.h"

/* Fills a zeroed request, defaults included. It needs deinit even after a failure. */
struct error *parse_arguments(struct request *request, int count, char **arguments);
