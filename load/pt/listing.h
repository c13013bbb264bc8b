/* Lists a trace's packets, instructions or calls to a `struct trace_sink`, for `perfconv trace`. */
#pragma once

#include "load/options.h"
#include "load/pt/image.h"
#include "load/pt/threads.h"

/*
 * Returns 0, or an errno. Bad packets are counted in `corruption`, whose `count` must start at 0.
 */
int list_packets(const struct perf_trace *trace, const struct trace_sink *sink,
                 struct gap_total *corruption);

/* The step consumer that lists instructions or calls, with the names of their functions. */
struct trace_listing {
    struct step_consumer consumer;
    const struct load_options *options;
    const struct pt_code_image *image;
    const struct symbolizer *symbolizer;
    struct time_window window;
    u64 instructions;
    TABLE(struct listed_block) blocks;
    struct arena arena;
};

/* The options and the image are borrowed. The listing must not move afterwards. */
void trace_listing_init(struct trace_listing *listing, const struct load_options *options,
                        const struct trace_image *image, struct time_window window);
void trace_listing_deinit(struct trace_listing *listing);
