/*
 * Splits the records of leader sampling (`perf record -e '{a,b}:S'`). Such a record carries the
 * running total of every event in the group. It stands for one sample of each event, whose period
 * is the growth of that event's total. All of a group's records pass through one ring buffer, so
 * the file has them in order. With --overwrite, it has them in runs that each go backwards.
 *
 * The totals do not restart in each file of --switch-output, and --overwrite or corruption can
 * remove any number of samples. After such a discontinuity, the growth up to the first sample may
 * belong to many samples. If it is more than the leader's period explains, the leader gets only its
 * period. The other events get no sample, since their share is unknown.
 */
#pragma once

#include "parser/perfdata/multiplexing.h"

struct leader_sampling {
    const struct perf_events *events;
    const struct multiplexing *multiplexing;
    sample_fn *emit;
    void *context;

    /*
     * The time of the exec that enabled the counters, or 0 if the file does not have it. The caller
     * sets it.
     */
    u64 launch_time;

    TABLE(struct counter_group) groups;
    struct group_read read;
    u64 discontinuities;
    bool has_scaled; /* some weight was scaled up for multiplexing */
};

/* `events` and `multiplexing` are borrowed. `emit` receives the sample of each event. */
void leader_sampling_init(struct leader_sampling *self, const struct perf_events *events,
                          const struct multiplexing *multiplexing, sample_fn *emit, void *context);
void leader_sampling_deinit(struct leader_sampling *self);

/* Emits a sample for each event in the READ field whose total has grown since its last sample. */
void leader_sampling_split(struct leader_sampling *self, const struct perf_sample *leader,
                           struct cursor field);

/* Notes that samples may be missing between the previous sample and the next. */
void leader_sampling_note_discontinuity(struct leader_sampling *self);

/* Emits the samples that are still waiting. */
void leader_sampling_flush(struct leader_sampling *self);
