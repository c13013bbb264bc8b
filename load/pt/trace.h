/*
 * Loads the Intel PT trace of a recording whose other records have all been read.
 *
 *     replay ──steps──▶ threads ──stacks──▶ counter, for a profile
 *       ▲                               └─▶ listing, for `perfconv trace`
 *     world
 */
#pragma once

#include "load/pt/counter.h"
#include "load/pt/listing.h"
#include "load/pt/replay.h"
#include "parser/perfdata/perfdata.h"

/* Zeroed: there is no trace. */
struct loaded_trace {
    struct perfdata *data;
    const struct load_options *options;
    struct trace_world world;
    struct traced_threads threads;
    struct replay_totals totals;
    struct trace_counter counter;
    struct trace_listing listing;
    const char *refusal; /* why it cannot be decoded at all, or NULL */
};

/* Decodes it, into the aggregator or for the options' sink. The trace must not move afterwards. */
struct error *loaded_trace_decode(struct loaded_trace *trace, struct perfdata *data,
                                  struct aggregator *aggregator, struct time_window window);
void loaded_trace_deinit(struct loaded_trace *trace);

/* Adds its events, its counts and its gaps to the profile's newest input. */
void loaded_trace_merge(struct loaded_trace *trace, struct profile *profile, const u32 *locations,
                        struct row_key *sample_keys);
