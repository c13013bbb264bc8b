/*
 * The sink through which a session moves the progress bar and prints its warnings. The caller owns
 * the log, which needs no deinit. Its only error is that of check_trace_was_decoded().
 */
#pragma once

#include "cli/options.h"
#include "cli/terminal/progress.h"

struct session_log {
    struct session_sink sink;
    const struct options *options;
    struct progress *progress;
    bool counts_inputs; /* otherwise the caller tells the bar which input is next */
    bool is_silent;     /* log nothing about the inputs themselves */
};

/*
 * The arguments are borrowed, and `progress` may be NULL. The sink points to the log, so the log
 * must not be moved afterwards.
 */
void session_log_init(struct session_log *log, const struct options *options,
                      struct progress *progress);
