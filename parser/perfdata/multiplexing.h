/*
 * When more events are opened than the hardware has counters for, the kernel multiplexes them, and
 * each counts for only a part of the time. A read of the counter gives that fraction as
 * time_running / time_enabled, and the periods are divided by it.
 *
 * That does not hold for a counter that follows one thread on one CPU, which is how `perf record
 * ./app` opens them. Such a counter is enabled while the thread runs on any CPU, so it appears
 * multiplexed whenever the thread has run elsewhere. Only the sum of time_running over all the
 * thread's counters can be compared with time_enabled. The file has no common order for those
 * counters, so this module gathers their times in a prescan, before any period is scaled.
 */
#pragma once

#include "parser/perfdata/header/event.h"
#include "parser/perfdata/read_field.h"
#include "parser/perfdata/record.h"

/* A zeroed struct is empty, and scales no period by thread. */
struct multiplexing {
    TABLE(struct counter_times) counters;
    TABLE(struct thread_times) threads;
};

void multiplexing_deinit(struct multiplexing *multiplexing);

/* Whether these events need the prescan. */
bool multiplexing_needs_prescan(const struct perf_events *events);

/* The prescan calls these for each sample's READ field, for each READ record, and at its end. */
void multiplexing_add_sample(struct multiplexing *multiplexing, const struct perf_events *events,
                             const struct perf_sample *sample, const struct group_read *read);
void multiplexing_add_final_read(struct multiplexing *multiplexing, u32 event, i32 tid,
                                 const struct group_read *read);
void multiplexing_finish(struct multiplexing *multiplexing, const struct perf_events *events);

/*
 * Returns the factor for a sample's periods. `now` is the sample's READ field, and `before` is the
 * previous one of the same counter. Either may be NULL.
 */
double multiplexing_scale(const struct multiplexing *multiplexing, const struct perf_events *events,
                          const struct perf_sample *sample, const struct group_read *now,
                          const struct group_read *before);

static inline u64 scale_period(u64 period, double scale)
{
    return (u64)MIN((double)period * scale + 0.5, (double)INT64_MAX);
}
