/*
 * When more events are opened than the hardware has counters for, the kernel multiplexes them, and
 * each counts for only a part of the time. A read of the counter gives that part as time_running
 * over time_enabled, and its weights are to be divided by it.
 *
 * That is not so for a counter that follows a thread on one CPU, which is how `perf record ./app`
 * opens them. It is enabled while the thread runs on any CPU, so it seems multiplexed whenever the
 * thread has run elsewhere. Only the sum of time_running over all the thread's counters can be
 * compared with time_enabled. The file has those counters in no common order, so this module
 * gathers their times in a reading of its own, before any sample is weighed.
 */
#pragma once

#include "parser/perfdata/header/event.h"
#include "parser/perfdata/read_field.h"
#include "parser/perfdata/record.h"

/* Zeroed: nothing is known, and no weight is scaled by thread. */
struct multiplexing {
    TABLE(struct counter_times) counters;
    TABLE(struct thread_times) threads;
};

void multiplexing_deinit(struct multiplexing *multiplexing);

/* Whether the events need that earlier reading. */
bool multiplexing_needs_survey(const struct perf_events *events);

/* For the earlier reading: a sample's READ field, a READ record, and then the end. */
void multiplexing_add_sample(struct multiplexing *multiplexing, const struct perf_events *events,
                             const struct perf_sample *sample, const struct group_read *read);
void multiplexing_add_final_read(struct multiplexing *multiplexing, u32 event, i32 tid,
                                 const struct group_read *read);
void multiplexing_finish(struct multiplexing *multiplexing, const struct perf_events *events);

/*
 * What to multiply a sample's weights by. `now` and `before` are the read that it carries and the
 * one before that. Either may be NULL.
 */
double multiplexing_scale(const struct multiplexing *multiplexing, const struct perf_events *events,
                          const struct perf_sample *sample, const struct group_read *now,
                          const struct group_read *before);

static inline u64 scale_period(u64 period, double scale)
{
    return (u64)MIN((double)period * scale + 0.5, (double)INT64_MAX);
}
