/*
 * The progress bar. Work reports how far it has come, which costs next to nothing, and a thread of
 * the bar's own draws that once the work has proved to be long.
 *
 *     [#########-----------]  45%  3/8 reading node3/perf.data
 *
 * Every function takes NULL for a bar that is not shown.
 */
#pragma once

#include "load/load.h"

/* NULL unless standard error is a terminal. */
struct progress *progress_create(size_t input_count);
void progress_destroy(struct progress *progress);

/* For the load options. */
struct progress_sink progress_sink(struct progress *progress);

/* The input at `position` among them all is next. */
void progress_begin_input(struct progress *progress, size_t position, const char *name);

/* A baseline is read as a part of the input before it. */
void progress_begin_baseline(struct progress *progress, const char *name);

/* The input is loaded, and this file is being made of it. */
void progress_begin_output(struct progress *progress, const char *name);

/* Takes the bar away for good. */
void progress_end(struct progress *progress);
