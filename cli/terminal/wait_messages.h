/* Notes and warnings about waits, durations and the weights of fields. */
#pragma once

#include "cli/options.h"
#include "profile/selection.h"

/* Those that make the result other than it seems, and so are printed even with -q. */
void warn_uncounted_time(const struct options *options, const struct selection *selection);

/* Says how to record missing stacks, and that a count of switches is not their time. */
void advise_on_waits(const struct options *options, const struct selection *selection);
