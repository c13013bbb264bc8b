/*
 * The regression gate, --fail-if 'growth>N%'. The selection must have a baseline. The arguments are
 * borrowed.
 */
#pragma once

#include "cli/options.h"

/* Fails if the filters left the gate nothing to judge in the inputs or in the baseline. */
struct error *growth_check_filters(const struct options *options, const struct condition *condition,
                                   const struct selection *selection);

/*
 * Whether the condition holds. If it does, logs what grew. If not, logs any growth above the limit
 * that was exempt.
 */
bool growth_holds(const struct options *options, const struct condition *condition,
                  const struct selection *selection);

/* Judges as growth_holds() does, but writes its findings as Markdown and logs nothing. */
bool growth_write_verdict(struct out *out, const struct condition *condition,
                          const struct selection *selection);
