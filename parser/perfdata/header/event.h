/*
 * The events of a recording: each one's perf_event_attr, name and ids. The names are borrowed from
 * the header's arena. A zeroed `struct perf_events` is empty.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/table.h"
#include "base/cursor.h"
#include "parser/perfdata/format.h"

/* perf records one event for each tracepoint that a wildcard matches, a few thousand at most. */
#define EVENT_LIMIT 65536

struct perf_event {
    u32 type;
    u64 config;
    u64 period; /* or the frequency, with ATTR_FREQUENCY */
    u64 sample_type, read_format, flags, branch_type;
    u64 user_regs_mask, interrupt_regs_mask;
    i32 clock;
    u16 max_stack; /* 0: the kernel's setting */

    u32 id_count;

    const char *name; /* NULL until the recording, or perf_event_default_name(), gives one */
    bool has_branch_counters;
    bool is_off_cpu;
};

/* Each file descriptor that perf opened has an id, which its records carry. */
struct perf_event_id {
    u64 id;
    u32 event;
    i32 guest;
    bool is_indexed; /* an ID_INDEX record has given `cpu` and `tid` */
    i32 cpu, tid;    /* as passed to perf_event_open(); -1 means any */
};

struct perf_events {
    VEC(struct perf_event) list;
    TABLE(struct perf_event_id) ids;
    u64 sample_types; /* the fields that any event has */
};

void perf_events_deinit(struct perf_events *events);

/* `copy` must be empty. */
void perf_events_copy(struct perf_events *copy, const struct perf_events *events);

/* Adds an event, given its perf_event_attr of any size and its array of ids. */
void perf_events_add(struct perf_events *events, struct cursor attr, struct cursor ids);

/* Returns why the samples of the last event that was added cannot be decoded, or NULL. */
const char *perf_events_check_newest(const struct perf_events *events);

static inline const struct perf_event_id *perf_events_find(const struct perf_events *events, u64 id)
{
    u32 found = table_find(&events->ids, &id);
    return found == NO_ID ? NULL : &events->ids.items[found];
}

/* Where the id lies in a sample, in words from the start; -1 if there is none. */
int perf_event_sample_id_position(const struct perf_event *event);

/* Where the id lies in a sample_id trailer, in words from the end (1 is the last); or -1. */
int perf_event_trailer_id_position(const struct perf_event *event);

size_t perf_event_trailer_size(const struct perf_event *event);

void perf_event_set_name(struct perf_event *event, const char *name);

/* A name from the event's numbers, spelled as perf's -e option takes it. */
const char *perf_event_default_name(const struct perf_event *event, struct arena *arena);

/* Whether it is cpu-clock or task-clock, which a timer samples. */
static inline bool perf_event_is_clock(const struct perf_event *event)
{
    return event->type == EVENT_SOFTWARE &&
           (event->config == SOFTWARE_CPU_CLOCK || event->config == SOFTWARE_TASK_CLOCK);
}

/* For a clock, the nanoseconds between samples that perf asked for. */
static inline u64 perf_event_clock_period(const struct perf_event *event)
{
    return event->flags & ATTR_FREQUENCY ? NS_PER_SECOND / MAX(event->period, 1) : event->period;
}

/* Whether its periods are nanoseconds. */
bool perf_event_counts_time(const struct perf_event *event);

/* For a tracepoint or a software event: whether each occurrence is a sample. -F and -c prevent it.
 */
static inline bool perf_event_records_every_occurrence(const struct perf_event *event)
{
    return !(event->flags & ATTR_FREQUENCY) &&
           (event->period <= 1 || (event->sample_type & SAMPLE_PERIOD));
}

static inline bool perf_event_has_stack_copy(const struct perf_event *event)
{
    return (event->sample_type & SAMPLE_STACK_USER) && (event->sample_type & SAMPLE_REGS_USER);
}

static inline bool perf_event_has_lbr_stack(const struct perf_event *event)
{
    return (event->sample_type & SAMPLE_BRANCH_STACK) && (event->branch_type & BRANCH_CALL_STACK);
}

/* `perf record -j any_call,any_ret` */
static inline bool perf_event_has_calls_and_returns(const struct perf_event *event)
{
    return (event->sample_type & SAMPLE_BRANCH_STACK) &&
           (event->branch_type & BRANCH_KIND_FILTERS) == (BRANCH_ANY_CALL | BRANCH_ANY_RETURN);
}
