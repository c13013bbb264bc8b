/* Runs `report`, which loads each input into a profile of its own. */
#pragma once

#include "cli/commands/command.h"

/* Each input becomes a job of the report, and so does --base if it is none of them. */
struct error *write_report(const struct conversion *conversion, enum exit_status *status);
