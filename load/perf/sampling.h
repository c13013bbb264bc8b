/* Keeps what a recording's attributes say about how its events were sampled. */
#pragma once

#include "parser/perfdata/header/event.h"
#include "profile/input.h"

/* Fills in `input->sampling`. `ids` has the profile's id for each of the events. */
void describe_sampling(struct input *input, const struct perf_events *events, const u32 *ids);
