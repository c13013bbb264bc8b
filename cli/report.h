/* Carries out `report`, which loads each input into a profile of its own. */
#pragma once

#include "cli/loading.h"

/* Adds every job, and the baseline if it is none of them. Sets `status` as convert() does. */
struct error *gather_report(struct report *report, struct workshop *workshop,
                            const struct request *request, enum exit_status *status);
