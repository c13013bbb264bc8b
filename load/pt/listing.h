/* Tells a sink of a trace's packets, instructions or calls, with their names. */
#pragma once

#include "load/load.h"
#include "load/pt/threads.h"
#include "load/pt/world.h"

/* Returns 0, or an errno. Bad packets are counted into `corruption`, whose `count` starts at 0. */
int list_packets(const struct perf_trace *trace, const struct trace_sink *sink,
                 struct cause_total *corruption);

struct trace_listing {
    struct trace_sink_set sink_set;
    const struct load_options *options;
    const struct pt_world *world;
    const struct symbolizer *symbolizer;
    struct time_window window;
    u64 instructions;
    TABLE(struct listed_block) blocks;
    struct arena arena;
};

/* The listing must not move afterwards. */
void trace_listing_init(struct trace_listing *listing, const struct load_options *options,
                        const struct trace_world *world, struct time_window window);
void trace_listing_deinit(struct trace_listing *listing);
