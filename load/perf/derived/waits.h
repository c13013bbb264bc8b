/* Reads thread records, in order of time, as what happened to which thread. */
#pragma once

#include "load/perf/derived/event_roles.h"
#include "load/perf/derived/thread_states.h"

struct waits {
    enum wait_source source;
    struct thread_states states;
    TABLE(i32) recorded_threads; /* those that perf opened its events for; empty with -a */
    bool records_children;

    /* Where perf ran in a PID namespace, as in a container, tracepoints use other ids than it. */
    bool has_other_ids;
    TABLE(struct tid_alias) aliases;

    TABLE(struct cpu_switch) last_switches; /* only for WAITS_FROM_CONTEXT_SWITCHES */
};

void waits_init(struct waits *waits, const struct perf_header *header, enum wait_source source,
                struct thread_states_options options);
void waits_deinit(struct waits *waits);

void waits_add(struct waits *waits, const struct thread_record *record);
