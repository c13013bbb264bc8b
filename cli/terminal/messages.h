/* All that perfconv says on standard error. Text is escaped, so a message is always one line. */
#pragma once

#include "cli/options.h"
#include "profile/selection.h"

PRINTF_LIKE(1) void log_message(const char *format, ...);

/* A message about a profile. Where several are made, it begins with the name of that one's input.
 */
PRINTF_LIKE(3)
void log_note(const struct options *options, const struct profile *profile, const char *format,
              ...);
PRINTF_LIKE(3)
void log_warning(const struct options *options, const struct profile *profile, const char *format,
                 ...);

static inline double percent_of(u64 part, u64 whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

/* Each of --focus, --ignore and --hide that was given, but has no bit in `matched`. */
void log_about_idle_filters(const struct options *options, const struct profile *profile,
                            unsigned matched);

/* Which event is shown, if there are others. */
void log_about_events(const struct options *options, const struct selection *selection);

/* Each input that lacks the event, and each other one that adds nothing to the selection. */
void log_about_left_out_inputs(const struct selection *selection);
void log_about_unused_inputs(const struct selection *selection);

/* If the baseline is scaled unasked, or if --normalize hides a large change. */
void log_about_scale(const struct options *options, const struct selection *selection);

/* Lists the filters that were given, as in "--comms, --focus". */
void write_filter_names(struct out *out, const struct options *options);

/* Takes over the error of a selection that was filtered out, and adds the options that did it. */
struct error *name_the_filters(const struct options *options, struct error *error);

/* If stacks and their baseline's hang from different roots, so that none can match. */
void log_about_roots(const struct options *options, const struct selection *selection);

/* If the event was recorded without stacks. */
void log_about_missing_stacks(const struct options *options, const struct selection *selection);
