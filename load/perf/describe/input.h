/* Copies what a recording says about itself and its events into the profile. */
#pragma once

#include "load/perf/derived/derivation.h"
#include "load/perf/event_totals.h"
#include "load/perf/labels/weigher.h"
#include "parser/perfdata/perfdata.h"
#include "profile/load_plan.h"
#include "profile/profile.h"

/* Fills in the input's machine, times and corruption. The input gets copies of the strings. */
void describe_input(struct input *input, const struct perfdata *data);

/*
 * Adds the recording's events to the profile, whose newest input must be this recording. Returns
 * the profile's id for each event, in an array that the caller frees.
 */
u32 *describe_events(struct profile *profile, const struct perf_header *header,
                     const event_totals *totals, const struct load_plan *plan,
                     struct weigher *weigher, const struct derivation *derivation);
