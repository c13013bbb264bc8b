/*
 * Where and when a recording was made, which the symbolizer needs in order to judge whether a file
 * is the recorded one. The origin borrows its texts from the recording.
 */
#pragma once

#include "parser/perfdata/perfdata.h"
#include "symbolize/symbolizer.h"

/* Sets all but the dates. */
void origin_describe(struct origin *origin, const struct perfdata *data);

/* Sets the dates, from as much of the recording as has been read. */
void origin_date(struct origin *origin, const struct perfdata *data);
