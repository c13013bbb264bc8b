/*
 * Maps the windows of a file on the pool's threads, and finds the runs of samples in each.
 *
 *     windows    │       1       │       2       │       3       │
 *     records    SSSSSS MMAP SSSSSSSSSSSSS ROUND SSSSSSSSSSSSSSSSSSS
 *     runs       ╰────╯      ╰────╯╰─────╯       ╰───────────────╯╰─
 *
 * Nothing marks the first record of a window, so a thread guesses where it is. The record stream
 * still goes through the file in order, and steps over a run only if it comes to the very offset at
 * which that run begins. A wrong guess therefore yields runs that are never used. The stream itself
 * reads all that lies between the runs, which includes everything that is corrupt.
 *
 * Nothing here fails: a window that cannot be mapped has no runs.
 */
#pragma once

#include "base/pool.h"
#include "parser/perfdata/sample_run.h"
#include "parser/source.h"

/*
 * Reads from `start` to `end` in a seekable source, whose byte order must be little-endian like the
 * host's. Only the pool's owner may use the result. The arguments are borrowed, and the events must
 * not change, until read_ahead_destroy(), which accepts NULL.
 */
struct read_ahead *read_ahead_create(struct pool *pool, const struct source *source,
                                     const struct perf_events *events, u64 start, u64 end);
void read_ahead_destroy(struct read_ahead *read_ahead);

/*
 * Returns the run that begins at `offset`, or NULL. The run is valid until the next call, whose
 * offset must not be smaller. The caller is to set its position.
 */
struct sample_run *read_ahead_find(struct read_ahead *read_ahead, u64 offset);
