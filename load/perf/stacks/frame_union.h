/* The distinct raw frames of several aggregators, each of which has its own ids for them. */
#pragma once

#include "load/perf/aggregator.h"

typedef VEC(u32) frame_ids;

/* A zeroed union is empty. */
struct frame_union {
    TABLE(struct raw_frame_key) frames; /* in no particular order */
    VEC(frame_ids) ids;                 /* by aggregator, and then by its raw frame */
};

/* Leaves it empty. */
void frame_union_deinit(struct frame_union *all);

/*
 * Adds the raw frames that are new since the last call. The aggregators and the raw frames of that
 * call must be unchanged, and in the same order.
 */
void frame_union_update(struct frame_union *all, const aggregator_list *aggregators,
                        struct pool *pool);
