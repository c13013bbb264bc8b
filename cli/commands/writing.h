/*
 * Has a command write its output from a profile, prints the warnings, and judges --fail-if. The
 * arguments are borrowed, and errors are returned and not printed.
 */
#pragma once

#include "cli/commands/command.h"

/* Unless it fails, sets `status` to STATUS_DONE, STATUS_CORRUPT or STATUS_CONDITION. */
struct error *write_profile(const struct conversion *conversion, const struct profile *profile,
                            enum exit_status *status);

/*
 * Like write_profile(), but calls `use` instead of the command. Its arguments have no `out` or
 * `pool`.
 */
typedef struct error *profile_user(const struct export_args *export_args, void *context);
struct error *use_profile(const struct conversion *conversion, const struct profile *profile,
                          profile_user *use, void *context, enum exit_status *status);

/* STATUS_CORRUPT if any input is corrupt, and otherwise STATUS_DONE. */
enum exit_status status_of_inputs(const struct options *options, const struct profile *profile);

/* Tells the progress bar that the loading is over. */
void show_progress_of_output(const struct conversion *conversion);
