/*
 * How long the calls of each row took, for --weight duration. A row's calls are those whose stack
 * passes through it. The figures come from the label `duration`, so they have three significant
 * digits. Nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/stats.h"

/* In nanoseconds. A percentile is the least duration that at least that share does not exceed. */
struct call_durations {
    u64 count;
    u64 mean, median, p99, max;
};

/* Returns an array by row, which the caller frees; or NULL if the event has no durations. */
struct call_durations *find_call_durations(const struct stats *stats);
