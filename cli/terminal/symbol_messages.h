/* Warnings about names, lines and callers that are missing or in doubt. */
#pragma once

#include "cli/options.h"
#include "profile/analysis/cause_report.h"

/* What is doubtful about the files that named the input's objects. */
void log_about_warnings(const struct profile *profile, const struct input *input);

/* If a program that matters has no source lines. */
void log_about_missing_lines(const struct options *options, const struct selection *selection);

/* If much is unnamed or cut: how much, where, why, and what to do. */
void log_about_causes(const struct options *options, const struct profile *profile,
                      const struct cause_report *report, bool in_baseline);

/* Each path that was tried for each object. */
void log_about_searches(const struct profile *profile);
