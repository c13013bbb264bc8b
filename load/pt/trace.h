/*
 * Loads the Intel PT trace of a recording, after all its other records have been read.
 *
 *     replay ──steps──▶ threads ──stacks──▶ counter ──▶ merge, for a profile
 *       ▲                               └─▶ listing, for `perfconv trace`
 *     image
 */
#pragma once

#include "load/pt/count/counter.h"
#include "load/pt/listing.h"
#include "load/pt/replay.h"
#include "parser/perfdata/perfdata.h"

/* A zeroed struct means that the recording has no trace. */
struct loaded_trace {
    struct perfdata *data;
    const struct load_options *options;
    struct trace_image image;
    struct traced_threads threads;
    struct replay_totals totals;
    struct trace_counter counter;
    struct trace_listing listing;
    const char *refusal; /* why it cannot be decoded at all, or NULL */
};

/*
 * Decodes the trace into the aggregator or, if the options have a sink, lists it there. It fails
 * only if the trace's bytes cannot be read; decoding errors become gaps. `data` and the aggregator
 * are borrowed, and `trace` must not move afterwards. `profile` is the one that the trace will be
 * merged into.
 */
struct error *loaded_trace_decode(struct loaded_trace *trace, struct perfdata *data,
                                  struct aggregator *aggregator, struct time_window window,
                                  const struct profile *profile);
void loaded_trace_deinit(struct loaded_trace *trace);

/*
 * Adds the trace's events and counts to the target's profile, and its gaps to that profile's newest
 * input. The main profile uses up the counts, so the profile of instructions must come first.
 */
void loaded_trace_merge(struct loaded_trace *trace, const struct load_target *target,
                        const u32 *locations, struct row_key *sample_keys);
