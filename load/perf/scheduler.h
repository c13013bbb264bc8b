/*
 * Reads a recording and passes its samples to the workers, so that each sample is resolved with the
 * mappings and thread names that were in effect at its time.
 *
 * The watermark is a time before which no more records will come, and it advances as perf's rounds
 * end. Samples are never sorted. They are held in batches until the watermark reaches them, since
 * all their sideband records (MMAP, COMM, FORK and the like) have then been read. Worker threads
 * count them in any order, while this thread reads on:
 *
 *     this thread    read round 3 │ apply sideband │  read round 4 │ apply sideband │ ...
 *     the workers   count round 1 │                │ count round 2 │                │
 *
 * The workers stop only if there are sideband records to apply. Most of a file's samples arrive in
 * runs, which other threads have found, so this thread does little more than pass them on.
 *
 * Some recordings have no rounds, or huge ones, or have their initial mappings at the end. The
 * watermark also stops at a corrupt part. When too many samples are held, the scheduler reads only
 * the sideband records from there on, and counts the samples in a second pass. For a pipe, it
 * spills the samples to a temporary file instead. Memory use therefore does not grow with their
 * number.
 */
#pragma once

#include "load/perf/event_totals.h"
#include "load/perf/labels/weigher.h"
#include "load/perf/workers.h"
#include "parser/perfdata/perfdata.h"

/*
 * Counts all the samples, and adds each event's weight before filtering to `totals`. The arguments
 * are borrowed. On return no job is running, and the aggregators are in `workers`.
 */
struct error *schedule_counting(struct perfdata *data, struct workers *workers,
                                struct weigher *weigher, event_totals *totals);

/* Discards the aggregators and counts all the samples again. The source must be seekable. */
struct error *schedule_recounting(struct perfdata *data, struct workers *workers,
                                  struct weigher *weigher);
