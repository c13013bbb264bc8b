/*
 * Derives the events `off-cpu`, `wall` and `elapsed` from context switches, and pairs entry events
 * with their exits. Both need each thread's records in order of time. It does nothing unless the
 * load options ask for one of them.
 *
 *     reader ── switches, forks, exits ──┐                  ┌─▶ waits ─────┐
 *                                        ├─▶ time_order ────┤              ├─▶ derived_rows
 *     workers ── samples, with stacks ───┘                  └─▶ durations ─┘
 *
 * Stacks are still built in parallel. Only small records that refer to them are put in order.
 * Those records are held until they are released, which passes them on to `waits` and `durations`.
 */
#pragma once

#include "load/options.h"
#include "load/perf/derived/durations.h"
#include "load/perf/derived/time_order.h"
#include "load/perf/derived/waits.h"

struct derivation {
    const struct load_options *options;
    const struct perf_header *header;
    stackless_sample_fn *stackless_sample;
    void *context;

    /* These are set by derivation_start(). */
    bool has_started, has_waits;
    bool has_durations; /* they take the place of the entry events' periods */
    bool pairs_calls;   /* for durations or for the timeline */
    struct wait_facts facts;
    struct event_role *roles; /* by event; NULL if there is nothing to work out */
    size_t role_count;
    bool may_come_late; /* samples with deferred call chains are not bound by the rounds */

    struct time_order order;
    struct waits waits;
    struct durations durations;
    struct derived_rows rows;

    TABLE(struct cpu_time) last_times; /* of each CPU's latest record, in the order of the file */
    u64 watermark;     /* set by the scheduler; no record still to come is earlier */
    size_t unreleased; /* records that the reader has added since the last release */
};

/* All the arguments are borrowed. `stackless_sample` is only called while the workers are idle. */
void derivation_init(struct derivation *derivation, const struct load_options *options,
                     const struct perf_header *header, const struct time_window *window,
                     stackless_sample_fn *stackless_sample, void *context);
void derivation_deinit(struct derivation *derivation);

/* Forgets everything, so that the recording can be counted again. */
void derivation_reset(struct derivation *derivation);

/* Whether these options ask for `off-cpu`, `wall` or `elapsed`. */
bool options_want_waits(const struct load_options *options, const struct perf_header *header);

/* Decides what to work out, once the header has the events. Later calls do nothing. */
void derivation_start(struct derivation *derivation);

/* Returns NULL if samples of this event are used for neither waits nor durations. */
static inline const struct event_role *derivation_role(const struct derivation *derivation,
                                                       u32 event)
{
    return event < derivation->role_count && derivation->roles[event].kind
               ? &derivation->roles[event]
               : NULL;
}

/*
 * If `roles` is set, the thread that reads the recording passes each record to one of these. Of a
 * sample, only the CPU and time are noted here; a worker adds its record once it has a stack.
 */
void derivation_see_sample(struct derivation *derivation, const struct perf_sample *sample);
void derivation_add_sideband(struct derivation *derivation, const struct perf_sideband *sideband);
void derivation_add_switch(struct derivation *derivation, const struct perf_switch *record);
void derivation_add_lost(struct derivation *derivation, const struct perf_lost *record);

/* Whether so many records are held that it is worth stopping the workers to release them. */
bool derivation_has_backlog(const struct derivation *derivation);

/*
 * Releases the held records up to `time`, unless `may_come_late` is set. The workers must be idle,
 * and must have counted every sample that is earlier than `time`.
 */
void derivation_release(struct derivation *derivation, u64 time);

/*
 * Releases the remaining records and ends the open intervals. Call it once all samples are counted.
 * Fails if a temporary file could not be used.
 */
struct error *derivation_finish(struct derivation *derivation);
