/*
 * Between two neighbours in a branch stack, the code from the older one's target to the newer one's
 * source ran without a taken branch. That is a range. Hardware does lose entries, as when a thread
 * is switched out, so a range is believed only if it passes no branch that is always taken.
 */
#pragma once

#include "load/perf/stacks/raw_frames.h"
#include "parser/perfdata/header/header.h"

struct checked_range {
    struct checked_range_key {
        u32 first, last; /* raw frames */
    } key;
    u32 size;
};

/* Remembers which ranges are possible. A zeroed struct is empty, and one thread may use it. */
struct branch_ranges {
    TABLE(struct checked_range) checked;
};

static inline void branch_ranges_deinit(struct branch_ranges *ranges)
{
    table_deinit(&ranges->checked);
}

/* Whether the event's branch stacks have every kind of taken branch, as ranges require. */
bool records_every_branch(const struct perf_event *event);

/* The `range_size` of an edge to `first`, if the next branch is at `last`. Both are raw frames. */
u32 branch_range_size(struct branch_ranges *ranges, const struct raw_frames *raw_frames, u32 first,
                      u32 last);
