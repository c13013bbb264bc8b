/*
 * The progress bar. Reporting progress is cheap, because a separate thread does the drawing. The
 * bar appears only after half a second.
 *
 *     [#########-----------]  45%  3/8 reading node3/perf.data
 *
 * The caller destroys the bar. Every function accepts NULL, which is a bar that is not shown. Names
 * are copied, and nothing here fails.
 */
#pragma once

#include "load/load.h"

/* Returns NULL unless standard error is a terminal. */
struct progress *progress_create(size_t input_count);
void progress_destroy(struct progress *progress);

/* The callback through which a loader reports to this bar. */
struct progress_sink progress_sink(struct progress *progress);

/* The input at `position` among them all is next. */
void progress_begin_input(struct progress *progress, size_t position, const char *name);

/* Reading a baseline does not advance the count of inputs. */
void progress_begin_baseline(struct progress *progress, const char *name);

/* The input is loaded, and this file is being written. */
void progress_begin_output(struct progress *progress, const char *name);

/* Erases the bar and stops drawing it. */
void progress_end(struct progress *progress);
