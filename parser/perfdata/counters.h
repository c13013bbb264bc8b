/*
 * Leader sampling (`perf record -e '{a,b}:S'`). One record then carries the running total of each
 * event in the group, and stands for one sample of each, weighed by how much its total has grown.
 * A group's records all pass through one ring buffer, so the file has them in order; or, with
 * --overwrite, in runs that each go backwards.
 *
 * The totals do not start again with each file of --switch-output, and --overwrite or corruption
 * can take any number of samples away. So the growth up to the first sample after such a break may
 * be that of many samples. If it is more than the leader's period explains, the leader weighs just
 * its period, and the other events, whose share is unknown, weigh nothing.
 */
#pragma once

#include "parser/perfdata/multiplexing.h"

typedef void sample_fn(void *context, const struct perf_sample *sample);

struct counters {
    /* Set by the user, who zeroes the rest. */
    const struct perf_events *events;
    const struct multiplexing *multiplexing;
    sample_fn *emit;
    void *context;
    u64 launch_time; /* of the exec at which the counters started, if the file has it; or 0 */

    TABLE(struct counter_group) groups;
    struct group_read read;
    u64 breaks;
    bool has_scaled; /* some weight was scaled up for multiplexing */
};

void counters_deinit(struct counters *counters);

/* Emits a sample for each event in the READ field that has counted anything since its last. */
void counters_split(struct counters *counters, const struct perf_sample *leader,
                    struct cursor field);

/* Says that samples may be missing between the last and the next. */
void counters_break(struct counters *counters);

/* Emits the samples that are still waiting. */
void counters_flush(struct counters *counters);
