/* Writes the summary of a job: its input and its events. The lists use the same JSON as `info`. */
#pragma once

#include "base/pool.h"
#include "exporters/common/json.h"
#include "profile/selection.h"

/* Writes where the input came from, and any corruption or gaps in its trace. */
void report_write_input(struct json *json, const struct profile *profile);

/*
 * Writes each event that has any weight, with the causes of its missing names and callers. The
 * selected event comes first.
 */
void report_write_events(struct json *json, const struct selection *selection, bool with_chains,
                         struct pool *pool);
