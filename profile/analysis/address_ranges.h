/*
 * Sums up the instructions of a `struct heat` in a bounded number of stretches. In the hottest code
 * each instruction is a stretch. Elsewhere a stretch is all that ran of one function within an
 * aligned range, which is as small as the bound allows. Each keeps its working set, so the totals
 * do not change.
 */
#pragma once

#include "profile/analysis/heat.h"

struct address_range {
    const struct heat_instruction *first;
    u64 end; /* of its last instruction */
    struct working_set set;
};

struct address_ranges {
    VEC(struct address_range) list; /* in the order of the spots */
    u64 range;                      /* in bytes; 0 if each instruction is by itself */
    u32 *of_location;               /* NO_ID where nothing ran */
};

/* The heat is borrowed. There are more than `limit` only if there are as many functions. */
void address_ranges_init(struct address_ranges *address_ranges, const struct heat *heat,
                         size_t limit);
void address_ranges_deinit(struct address_ranges *address_ranges);
