/*
 * Finds which inputs are pieces of one `perf record --switch-output` run. Those share a clock, so
 * --time counts from the first sample of them all.
 *
 * The kernel numbers every counter that is opened, so the pieces of a run have the same ids, and
 * two runs on one boot never do. To tell boots apart, pieces must also have the same host, command
 * line and kernel address, must not overlap in time, and only the first may launch a workload.
 */
#pragma once

#include "load/filter.h"

/*
 * Gives for each path the times of the first and last sample of its run, or zeros if no other path
 * is a piece of that. The caller frees them. A path that cannot be read is left for its loader.
 */
struct sampled_span *find_spans_of_runs(const text_list *paths);
