/*
 * The kernel throttles a counter that interrupts too often: it stops the counter until the next
 * scheduler tick, and writes a record at each end of that pause. Nothing is sampled in between.
 * This module adds up how long each event's counters were stopped.
 */
#pragma once

#include "parser/perfdata/sideband.h"

/* A zeroed struct is empty. */
struct throttling {
    TABLE(struct throttled_counter) counters;
    TABLE(struct throttled_thread) threads;
};

struct throttled_time {
    u64 nanoseconds;
    u32 counters, threads; /* how many different ones were stopped */
};

void throttling_deinit(struct throttling *throttling);

/* Takes a THROTTLE or UNTHROTTLE record. `time` is the total for the record's event. */
void throttling_add(struct throttling *throttling, const struct perf_events *events,
                    struct raw_record *record, const struct trailer *trailer,
                    struct throttled_time *time);
