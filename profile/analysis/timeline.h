/*
 * A profile's timeline in order of time, and no longer than a limit.
 *
 * A timeline that is too long is downsampled. A thread's samples are collected until they reach a
 * fixed share of their event's weight. One of them, drawn by weight, then takes the weight of them
 * all. So each thread keeps its exact total, and each stack keeps its total on average.
 *
 * The timeline owns its copy of the samples. Nothing here fails.
 */
#pragma once

#include "profile/contexts.h"

struct timeline {
    VEC(struct timed_sample) samples; /* their times count ticks from `start` */
    u64 start;       /* the first input's origin, or else the time of the first sample */
    u64 tick;        /* in nanoseconds: a power of ten */
    bool is_sampled; /* it was downsampled, here or by a trace's decoder */
};

/* The timeline is empty if the profile's samples have no times, or all have the same time. */
void timeline_init(struct timeline *timeline, const struct profile *profile, size_t limit);

/*
 * The timeline of a second profile of the same input. It has the start and tick of `clock`, and is
 * not downsampled.
 */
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
