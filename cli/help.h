/* The text of --help, made from the tables of commands and options. */
#pragma once

#include "cli/request.h"

/* For the request's command, or for the program if it has none. */
void write_help(struct out *out, const struct request *request);
