/* The distinct raw frames of all the aggregators, each of which has its own ids for them. */
#pragma once

#include "load/perf/workers.h"

struct frame_union {
    TABLE(struct raw_frame_key) frames; /* in no particular order */
    u32 **ids;                          /* by aggregator, and then by its raw frame */
    size_t aggregator_count;
};

/*
 * Unless `keeps_bare_addresses` is set, unmapped addresses and those of guests are all taken as 0.
 * An aggregator that serves several profiles may have kept them for only some.
 */
void frame_union_init(struct frame_union *all, const aggregator_list *aggregators,
                      bool keeps_bare_addresses, struct pool *pool);
void frame_union_deinit(struct frame_union *all);
