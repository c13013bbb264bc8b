/* Runs `report`, which loads each input into a profile of its own. */
#pragma once

#include "cli/commands/command.h"

/*
 * Each input becomes a job of the report, and so does --base if it is not among the inputs. Stops
 * at the first error. Otherwise sets `status` to the worst of the jobs' statuses.
 */
struct error *write_report(const struct conversion *conversion, enum exit_status *status);
