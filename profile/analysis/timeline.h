/*
 * A profile's timeline in order of time, and no longer than a limit.
 *
 * One that is too long is sampled. A thread's moments are gathered until they have an even share of
 * their event's weight, and one of them, drawn by weight, then stands for them all. So each thread
 * keeps its exact total, and a stack its expected one.
 */
#pragma once

#include "profile/contexts.h"

struct timeline {
    VEC(struct timed_sample) samples; /* their times count ticks from `start` */
    u64 start;                        /* the first input's origin, or else the first moment */
    u64 tick;                         /* in nanoseconds: a power of ten */
    bool is_sampled;                  /* here, or already by the decoder of a trace */
};

/* It is empty if the profile's samples have no times, or all the same one. */
void timeline_init(struct timeline *timeline, const struct profile *profile, size_t limit);

/* One of another profile of the same input: whole, and by the first one's clock. */
void timeline_init_beside(struct timeline *timeline, const struct profile *profile,
                          const struct timeline *clock);
void timeline_deinit(struct timeline *timeline);

/* The tick that a time is in, counting from 1. It is 0 before the start, and fits 32 bits. */
static inline u32 timeline_ticks(const struct timeline *timeline, u64 time)
{
    return time < timeline->start
               ? 0
               : MIN((time - timeline->start) / timeline->tick, UINT32_MAX - 1) + 1;
}
