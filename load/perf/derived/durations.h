/*
 * Pairs each entry event with its exit in the same thread, for --weight duration and for the calls
 * of a timeline.
 *
 * A call is charged to the stack at its entry. If it is nested in another call of the same event,
 * as in a recursion, its time is taken off that one's, so that no time is counted twice. The label
 * `duration` still has each call's whole time.
 */
#pragma once

#include "load/perf/derived/derived_rows.h"
#include "load/perf/derived/event_roles.h"

struct duration_totals {
    struct weight recorded; /* before any filter */
    u64 unpaired_entries, unpaired_exits;
};

struct durations {
    const struct event_role *roles;
    struct derived_rows *rows;
    bool keeps_each_duration;
    TABLE(struct open_calls) open; /* by thread and entry event */
    u32 losses;
    u64 lost_until;
    struct duration_totals *totals; /* by entry event */
};

/* `roles` is by event. It and `rows` are borrowed. */
void durations_init(struct durations *durations, const struct event_role *roles, size_t event_count,
                    struct derived_rows *rows, bool keeps_each_duration);
void durations_deinit(struct durations *durations);

/* Records must come in order of time. */
void durations_add(struct durations *durations, const struct thread_record *record);

/* Counts the calls that are still open as unpaired. */
void durations_finish(struct durations *durations);
