/*
 * A heat's instructions as a bounded number of stretches. The hottest code has one for each
 * instruction. In the rest, a stretch is all that ran of one function within an aligned range, of
 * the least size that is needed. Its working set is kept, so that none of those changes.
 */
#pragma once

#include "profile/heat.h"

struct stretch {
    const struct heat_spot *first;
    u64 end; /* of its last instruction */
    struct working_set set;
};

struct stretches {
    VEC(struct stretch) list; /* in the order of the spots */
    u64 range;                /* in bytes; 0 if each instruction is by itself */
    u32 *of_location;         /* NO_ID where nothing ran */
};

/* The heat is borrowed. There are more than `limit` only if there are as many functions. */
void stretches_init(struct stretches *stretches, const struct heat *heat, size_t limit);
void stretches_deinit(struct stretches *stretches);
