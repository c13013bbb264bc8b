/* Notes and warnings about waits, durations and the weights of fields. */
#pragma once

#include "cli/options.h"
#include "profile/selection.h"

/* Warns if a notable part of some thread's time is in no state. */
void warn_missing_switches(const struct input *input);

/* Warns of missing switches and of negative weights, which make the totals wrong. */
void warn_uncounted_time(const struct options *options, const struct selection *selection);

/* Says how to record missing stacks, and that a count of switches is not their time. */
void advise_on_waits(const struct options *options, const struct selection *selection);
