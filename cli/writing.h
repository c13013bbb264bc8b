/* Has a command write its output from a profile, says what the user should know, and judges it. */
#pragma once

#include "cli/output.h"
#include "cli/request.h"

/* Unless it fails, sets `status` to DONE, DAMAGED or CONDITION. */
struct error *write_profile(const struct request *request, const struct profile *profile,
                            struct output *output, enum exit_status *status);

/* DAMAGED or DONE. */
enum exit_status status_of_inputs(const struct request *request, const struct profile *profile);
