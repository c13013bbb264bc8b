/* Carries out `report`, which loads each input into a profile of its own. */
#pragma once

#include "cli/batch/manifest.h"
#include "cli/commands/loading.h"

/*
 * Adds every job, and the baseline if it is none of them. Sets `status` as convert() does.
 * `manifest` is NULL but in a batch, and is told where symbols were looked for.
 */
struct error *gather_report(struct report *report, const struct session *session,
                            const struct request *request, struct manifest *manifest,
                            enum exit_status *status);
