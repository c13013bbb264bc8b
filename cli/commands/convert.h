/* Carries out a request: loads the inputs, writes the output, and says what is worth knowing. */
#pragma once

#include "cli/args/request.h"

/* Unless it fails, sets `status` to DONE, DAMAGED or CONDITION. */
struct error *convert(struct request *request, enum exit_status *status);
