/*
 * Most pipes are read once, as they arrive. Two kinds must be read twice: one whose events come
 * after its samples, as with --tail-synthesize, and one whose events may have been multiplexed.
 * The first records tell, and such a pipe is then copied into a temporary file.
 */
#pragma once

#include "parser/perfdata/framing/stream.h"

/* Whether the pipe whose records begin with these bytes has samples before its events. */
bool pipe_has_events_last(struct span records, bool swap);

/* Whether an event at its start asks for time_enabled and time_running. */
bool pipe_has_running_times(struct span records, bool swap);

/*
 * Makes `copy` a seekable source with the same offsets as `pipe`, from which `records` were the
 * only bytes read after the header. It needs source_close() even after a failure.
 */
struct error *pipe_copy(struct source *copy, struct source *pipe, struct span records);
