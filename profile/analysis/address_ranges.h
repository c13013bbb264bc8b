/*
 * Merges the instructions of a `struct heat` into a bounded number of address ranges. In the
 * hottest code, each instruction is a range of its own. Elsewhere a range holds all the
 * instructions of one function that ran within an aligned block, and the blocks are as small as the
 * bound allows. Each range keeps its working set, so the totals do not change. Nothing here fails.
 */
#pragma once

#include "profile/analysis/heat.h"

struct address_range {
    const struct heat_instruction *first;
    u64 end; /* of its last instruction */
    struct working_set set;
};

struct address_ranges {
    VEC(struct address_range) list; /* in the order of the heat's instructions */
    u64 range;                      /* the size of a block in bytes; 0 if nothing was merged */
    u32 *of_location; /* by location: an index into `list`, or NO_ID if nothing ran there */
};

/*
 * The ranges point into `heat`, which must outlive them. Functions are never merged, so there can
 * be more than `limit` ranges if there are more functions.
 */
void address_ranges_init(struct address_ranges *ranges, const struct heat *heat, size_t limit);
void address_ranges_deinit(struct address_ranges *ranges);
