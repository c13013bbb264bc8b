/*
 * What each event of a recording tells of waits and durations, and whether that is enough to work
 * them out. Also turns a sample into a thread record.
 */
#pragma once

#include "load/perf/derived/thread_record.h"
#include "parser/perfdata/header/header.h"

struct event_role {
    enum thread_record_kind kind;
    const struct tracepoint_field *global_tid, *flags, *other, *value; /* any may be NULL */
    u32 entry;  /* for an entry or a return: the entry's event */
    bool nests; /* a thread can enter again before it returns */
};

/* Where the time at which a thread gets a CPU back is known from. */
enum wait_source {
    WAITS_UNKNOWN,
    WAITS_FROM_SWITCH_RECORDS,
    WAITS_FROM_SCHED_SWITCH,
    WAITS_FROM_CONTEXT_SWITCHES, /* each sample is of the thread that ran since the CPU's last */
    WAITS_FROM_TOTALS,           /* `perf record --off-cpu` has added them up */
};

struct wait_facts {
    enum wait_source source;
    const char *lack; /* if the source is unknown: why, and what to do */
    bool has_on_cpu_samples, has_wakings;
};

struct wait_facts find_wait_facts(const struct perf_header *header);

/* Each of these fills in `roles`, which is by event, and leaves other events' roles alone. */
void assign_wait_roles(struct event_role *roles, const struct perf_header *header,
                       enum wait_source source);
void assign_duration_roles(struct event_role *roles, const struct perf_header *header,
                           enum thread_record_kind entry_kind);

/* Whether some entry event was recorded together with its exit. */
bool has_paired_events(const struct perf_header *header);

/* Why an event has no durations, and what to do. The caller frees the text. */
char *explain_no_durations(const struct perf_header *header, u32 event);

/* All but the record's `sample`. */
struct thread_record thread_record_of(const struct event_role *role,
                                      const struct perf_sample *sample, bool swap);
