/*
 * Prints to standard error, and has the messages about selections. Text is escaped, so a message is
 * always one line. A failure to print is ignored. Unless noted, callers decide whether -q hides a
 * message.
 */
#pragma once

#include "cli/options.h"
#include "profile/selection.h"

PRINTF_LIKE(1) void log_message(const char *format, ...);

/* From now on, this thread's messages are added to `lines` instead. NULL prints them again. */
void log_collect(struct out *lines);

/*
 * Logs a message about a profile. If several profiles are made, it begins with the name of this
 * one's input.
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

/* Warns of each of --focus, --ignore and --hide that was given, but has no bit in `matched`. */
void warn_unmatched_filters(const struct options *options, const struct profile *profile,
                            unsigned matched);

/* Logs which event is shown, if there are others to choose. */
void log_other_events(const struct options *options, const struct selection *selection);

/*
 * The first warns of each input that lacks the event. The second warns of each other input that
 * adds no samples.
 */
void warn_left_out_inputs(const struct selection *selection);
void warn_unused_inputs(const struct selection *selection);

/* Warns if --event has joined events that count different code, such as cycles and cycles:u. */
void warn_mixed_scopes(const struct selection *selection);

/*
 * Logs if the baseline was scaled for its number of runs, or if --normalize hides a large change.
 */
void log_baseline_scale(const struct options *options, const struct selection *selection);

/* Lists the filters that were given, as in "--comms, --focus". */
void write_filter_names(struct out *out, const struct options *options);

/*
 * Destroys the error of a selection that the filters emptied, and returns one that also names those
 * filters.
 */
struct error *add_filters_to_error(const struct options *options, struct error *error);

/* Warns if the inputs and the baseline share no root, so that no stack can match. */
void warn_disjoint_roots(const struct options *options, const struct selection *selection);

/* Warns if the event was recorded without stacks. */
void warn_missing_stacks(const struct options *options, const struct selection *selection);
