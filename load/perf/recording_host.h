/*
 * Tells the symbolizer where and when a recording was made, so that it can judge whether a file is
 * the recorded one. The strings are borrowed from the recording.
 */
#pragma once

#include "parser/perfdata/perfdata.h"
#include "symbolize/symbolizer.h"

/* Sets every field except the dates. */
void describe_recording_host(struct recording_host *origin, const struct perfdata *data);

/* Sets the dates, from as much of the recording as has been read. */
void set_recording_dates(struct recording_host *origin, const struct perfdata *data);
