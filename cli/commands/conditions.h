/* Judges the conditions of --fail-if. */
#pragma once

#include "cli/options.h"
#include "profile/analysis/cause_report.h"

/* Of the inputs and of their baseline. A zeroed report stands for one that is not there. */
struct cause_reports {
    struct cause_report own, baseline;
};

/* Whether any holds. Says so for each that does. `selection` may be NULL. */
bool conditions_hold(const struct options *options, const struct profile *profile,
                     const struct selection *selection, const struct cause_reports *causes);

bool conditions_need_baseline(const struct options *options);

/* Fails if a condition would pass over an input that lacks the event, or that the filters emptied.
 */
struct error *conditions_check_inputs(const struct options *options,
                                      const struct selection *selection);
