/* Has a command write its output from a profile, says what the user should know, and judges it. */
#pragma once

#include "cli/commands/commands.h"
#include "cli/commands/output.h"

/* Unless it fails, sets `status` to DONE, DAMAGED or CONDITION. */
struct error *write_profile(const struct request *request, const struct profile *profile,
                            struct output *output, enum exit_status *status);

/* Likewise, but `use` takes the place of the command. Its assignment has no `out`. */
typedef struct error *profile_user(const struct export_args *export_args, void *context);
struct error *use_profile(const struct request *request, const struct profile *profile,
                          profile_user *use, void *context, enum exit_status *status);

/* DAMAGED or DONE. */
enum exit_status status_of_inputs(const struct request *request, const struct profile *profile);
