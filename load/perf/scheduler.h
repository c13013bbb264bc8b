/*
 * Reads a recording and gets every sample counted, each against the state at its own time.
 *
 * Samples are never sorted. They are held in batches until the sideband records up to their time
 * are known, which the recording's rounds tell, and then counted in any order on other threads
 * while this one reads on:
 *
 *     this thread   read round 3 │ apply changes │ read round 4 │ apply changes │ ...
 *     the others   count round 1 │               │ count round 2│               │
 *
 * Some recordings have no rounds, or huge ones, or give the first mappings last; and after a
 * corrupt part, no round settles anything. When too much is held, the scheduler reads on for the
 * sideband records alone and comes back for the samples; or, in a pipe, sets them aside in a
 * temporary file. So memory never follows the number of samples.
 */
#pragma once

#include "load/perf/counting.h"
#include "parser/perfdata/perfdata.h"

/* What was recorded for each event, before any filter. */
typedef VEC(struct weight) event_totals;

/* On return no job is running, and the aggregators are in `counting`. */
struct error *schedule_counting(struct perfdata *data, struct counting *counting,
                                event_totals *totals);

/* Discards the aggregators and counts all the samples again. The source must be seekable. */
struct error *schedule_recounting(struct perfdata *data, struct counting *counting);
