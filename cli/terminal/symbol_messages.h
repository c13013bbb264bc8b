/* Warnings about names, lines and callers that are missing or in doubt. Nothing here fails. */
#pragma once

#include "cli/options.h"
#include "profile/analysis/cause_report.h"

/* Warns of any doubts about the files from which the input's symbols came. */
void log_symbol_warnings(const struct profile *profile, const struct input *input);

/* Warns if a program with a notable share of the cost has no source lines. */
void warn_missing_lines(const struct options *options, const struct selection *selection);

/*
 * Warns if much of the weight is unnamed or truncated, with the objects, the causes and the
 * remedies.
 */
void warn_incomplete_stacks(const struct options *options, const struct profile *profile,
                            const struct cause_report *report, bool in_baseline);

/* For -v, lists each path that was tried for each object. */
void log_symbol_searches(const struct profile *profile);
