/* The regression gate, --fail-if 'growth>N%'. The selection must have a baseline. */
#pragma once

#include "cli/options.h"

/* Fails if the filters left the gate nothing to judge in the inputs or in the baseline. */
struct error *growth_check_filters(const struct options *options, const struct condition *condition,
                                   const struct selection *selection);

/* Whether the condition holds. Says what grew if it does, and what it let pass if it does not. */
bool growth_holds(const struct options *options, const struct condition *condition,
                  const struct selection *selection);
