/*
 * Finds which inputs are files of one `perf record --switch-output` run. Those share a clock, so
 * --time counts from the first sample of the whole run.
 *
 * The kernel gives a new id to every event that is opened, so the files of a run have the same ids,
 * and two runs on one boot never do. To tell boots apart, the files must also have the same host,
 * command line and kernel address. They must not overlap in time, and only the first may launch a
 * workload.
 */
#pragma once

#include "load/filter.h"

/*
 * Returns for each path the times of the first and last sample of its run, or zeros if no other
 * path belongs to that run. The caller frees the array. A path that cannot be read gets zeros, and
 * its loader reports the error later.
 */
struct sampled_span *find_spans_of_runs(const text_list *paths);
