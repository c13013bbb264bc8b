/*
 * Tells a pprof profile's events from its sample types. One event is often two types, a number of
 * samples and their period, and each writer has its own way to name such a pair.
 */
#pragma once

#include "base/error.h"
#include "load/options.h"
#include "parser/pprof/pprof.h"

/* An event, and where it is among a sample's values. */
struct pprof_column {
    u32 event;
    u32 samples, period; /* `samples` may be NO_ID */
    u64 factor;          /* from the file's unit of period to the profile's */
    bool is_in_use;      /* the output may show it, so a flaw in its values matters */
    bool has_weight;     /* set by whoever reads the samples */
};

struct pprof_events {
    struct profile *profile;
    struct pprof_file *file;
    VEC(struct pprof_column) columns;
    u32 shown_event; /* that pprof would show */
};

/*
 * Adds the events to the profile's newest input, and borrows both arguments. Fails if their unit
 * cannot be lined up with that of earlier inputs. Needs deinit either way.
 */
struct error *pprof_events_init(struct pprof_events *events, struct profile *profile,
                                struct pprof_file *file);
void pprof_events_deinit(struct pprof_events *events);

void pprof_events_mark_those_in_use(struct pprof_events *events,
                                    const struct load_options *options);

/* After the samples: makes the event that pprof would show the profile's default. */
void pprof_events_state_preference(struct pprof_events *events);
