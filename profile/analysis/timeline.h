/*
 * A profile's timeline in order of time, and no longer than a limit.
 *
 * A timeline that is too long is downsampled. A thread's samples are collected until they reach a
 * fixed share of their event's weight. One of them, drawn by weight, then takes the weight of them
 * all. So each thread keeps its exact total, and each stack keeps its total on average.
 *
 * The entries of the derived events are intervals, and are merged instead. Time is divided into
 * cells of one `grain`. The intervals that are shorter than that, begin in one cell and have the
 * same context become one entry. So a thread's time in each state stays within two grains of where
 * it was, and every longer interval stays exact.
 *
 * The timeline owns its copy of the samples. Nothing here fails.
 */
#pragma once

#include "profile/contexts.h"

struct timeline_entry {
    u64 time, position;
    struct row_key key;
    u32 waker_plus_one;
    struct weight weight;

    /* These are 0 unless the entry is an interval. */
    u64 length;    /* in nanoseconds, up to the end of the last interval that it stands for */
    u32 offset;    /* from the start of its tick to its own start, in nanoseconds */
    u32 intervals; /* how many it stands for; its stack is that of one of them, drawn by weight */
};

struct timeline {
    VEC(struct timeline_entry) samples; /* their times count ticks from `lead` before `start` */
    u64 start;       /* the first input's origin, or else the time of the first sample */
    u64 tick;        /* in nanoseconds: a power of ten */
    u64 lead;        /* in ticks; an interval can begin before the first sample */
    u64 grain;       /* in nanoseconds, or 0 if no intervals were merged */
    bool is_sampled; /* its samples were downsampled, here or by a trace's decoder */
    bool has_intervals;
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
