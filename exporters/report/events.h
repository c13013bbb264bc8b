/* What a report says of a job as a whole. Its lists are in the very JSON of `info`. */
#pragma once

#include "base/pool.h"
#include "exporters/common/json.h"
#include "profile/selection.h"

/* Where it came from, and what is wrong with it. */
void report_write_input(struct json *json, const struct profile *profile);

/* Each event that has any weight, with its gaps. The selected one is first. */
void report_write_events(struct json *json, const struct selection *selection, bool with_chains,
                         struct pool *pool);
