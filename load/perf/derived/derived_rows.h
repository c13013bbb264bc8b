/*
 * The sums of waits, running times and durations, by stack and labels. Like the aggregators' rows,
 * they grow with the number of distinct stacks and not with the length of the recording. A zeroed
 * struct is empty.
 */
#pragma once

#include "load/filter.h"
#include "load/perf/derived/thread_record.h"
#include "profile/derived_events.h"
#include "profile/profile.h"

struct derived_key {
    sample_ref stack;
    sample_ref labels; /* mostly the same sample as the stack's */
    sample_ref other;  /* the waker of a wait, or the exit of a duration; or NO_SAMPLE */
    u64 duration;      /* of one call, rounded; 0 unless the label `duration` is used */
    u32 entry;         /* the event of a duration; otherwise NO_ID */
    u16 state;         /* enum thread_state */
    u16 waker_is_interrupt;
};

struct derived_row {
    struct derived_key key;
    struct weight weight;
    u64 elapsed; /* of a running thread: its time, shared with the threads that ran beside it */
};

struct derived_interval {
    u64 start, length, elapsed;
    u32 samples;
    u32 row;
};

struct derived_call {
    struct derived_key key;
    u64 start, length; /* the length includes the calls that are nested in it */
    u64 exit_position;
};

struct derived_rows {
    const struct time_window *window;
    bool keeps_intervals, keeps_calls;
    VEC(struct pending_interval) pending; /* added, but not in `rows` or `intervals` yet */
    TABLE(struct derived_row) rows;
    VEC(struct derived_interval) intervals;      /* for the timeline */
    VEC(struct derived_call) calls;              /* likewise */
    struct weight recorded[DERIVED_EVENT_COUNT]; /* before any filter */
};

void derived_rows_deinit(struct derived_rows *rows);

/* Adds the part of a wait or of a running time that lies within the window. `row` is ignored. */
void derived_rows_add_state(struct derived_rows *rows, const struct derived_key *key,
                            struct derived_interval interval);

/* Adds all of it if it starts within the window, and otherwise nothing. */
void derived_rows_add_whole(struct derived_rows *rows, const struct derived_key *key,
                            struct derived_interval interval);

/* Completes `rows` and `intervals`. Call it after the last interval is added. */
void derived_rows_finish(struct derived_rows *rows);

/* Keeps a call for the timeline, if calls are wanted and it starts within the window. */
void derived_rows_add_call(struct derived_rows *rows, struct derived_call call);
