/*
 * Judges the conditions of --fail-if. The arguments are borrowed, and only
 * conditions_check_inputs() can fail.
 */
#pragma once

#include "cli/options.h"
#include "profile/analysis/cause_report.h"

/* The reports for the inputs and for the baseline. One that was not computed is zeroed. */
struct cause_reports {
    struct cause_report own, baseline;
};

/* Whether any condition holds. Logs each one that does. `selection` may be NULL. */
bool conditions_hold(const struct options *options, const struct profile *profile,
                     const struct selection *selection, const struct cause_reports *causes);

/* Writes the same judgement as the opening of a Markdown document, and logs nothing. */
void conditions_write_verdict(struct out *out, const struct options *options,
                              const struct profile *profile, const struct selection *selection,
                              const struct cause_reports *causes);

bool conditions_need_baseline(const struct options *options);

/*
 * Fails if a condition would silently skip an input that lacks the event, or that the filters
 * emptied.
 */
struct error *conditions_check_inputs(const struct options *options,
                                      const struct selection *selection);
