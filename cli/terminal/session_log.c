#include "cli/terminal/session_log.h"

#include "cli/terminal/duplicate_messages.h"
#include "cli/terminal/input_messages.h"
#include "cli/terminal/interrupt.h"
#include "cli/terminal/messages.h"
#include "cli/terminal/symbol_messages.h"
#include "cli/terminal/trace_messages.h"

static void input_begins(void *context, const char *path, u32 position)
{
    const struct session_log *log = context;
    if (position == NO_ID)
        progress_begin_baseline(log->progress, path);
    else if (log->counts_inputs)
        progress_begin_input(log->progress, position, path);
    interrupt_begin(path);
}

static void input_ends(void *context, const struct profile *profile)
{
    const struct session_log *log = context;
    interrupt_end(profile ? vec_last(&profile->inputs) : NULL);
    if (profile && !log->is_silent)
        log_input_warnings(log->options, profile, vec_last(&profile->inputs));
}

static struct error *inputs_loaded(void *context, const struct profile *profile)
{
    const struct session_log *log = context;
    if (!log->is_silent)
        warn_duplicate_inputs(profile);
    return check_trace_was_decoded(log->options, profile);
}

static void finished(void *context, const struct profile *profile, const unsigned *matched)
{
    const struct options *options = ((const struct session_log *)context)->options;
    if (matched && !options->log.quiet)
        warn_unmatched_filters(options, profile, *matched);
    if (options->log.verbose)
        log_symbol_searches(profile);
}

static void starts_again(void *context, const struct error *reason)
{
    const struct session_log *log = context;
    if (!log->options->log.quiet)
        log_message("%s; starting again", reason->message);
}

void session_log_init(struct session_log *log, const struct options *options,
                      struct progress *progress)
{
    *log = (struct session_log){
        .sink = {.context = log,
                 .progress = progress_sink(progress),
                 .input_begins = input_begins,
                 .input_ends = input_ends,
                 .inputs_loaded = inputs_loaded,
                 .finished = finished,
                 .starts_again = starts_again},
        .options = options,
        .progress = progress,
        .is_silent = options->log.is_silent,
    };
}
