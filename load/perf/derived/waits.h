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

    TABLE(struct cpu_switch) last_switches;

    /*
     * perf can enable its samples long after its FORK, COMM and EXIT records, and disable them long
     * before. So if the switches are samples, those records are held until the next sample, and
     * only the time from the first sample to the last counts.
     */
    thread_record_list held;
};

void waits_init(struct waits *waits, const struct perf_header *header, enum wait_source source,
                struct thread_states_options options);
void waits_deinit(struct waits *waits);

void waits_add(struct waits *waits, const struct thread_record *record);
