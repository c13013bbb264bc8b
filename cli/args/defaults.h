/* Works out all that follows from a command and its options, and what they leave unsaid. */
#pragma once

#include "cli/args/request.h"

void fill_defaults(struct request *request);
