/* Copies into the input what each perf_event_attr says about how its event was sampled. */
#pragma once

#include "parser/perfdata/header/event.h"
#include "profile/input.h"

/* Fills in `input->sampling`. `ids` has the profile's id for each of the events. */
void describe_sampling(struct input *input, const struct perf_events *events, const u32 *ids);
