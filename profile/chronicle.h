/*
 * A profile's timeline in order of time, and no longer than a limit.
 *
 * One that is too long is sampled. A thread's moments are gathered until they have an even share of
 * their event's weight, and one of them, drawn by weight, then stands for them all. So each thread
 * keeps its exact total, and a stack its expected one.
 */
#pragma once

#include "profile/profile.h"

struct chronicle {
    VEC(struct moment_row) moments; /* their times count ticks from the first */
    u64 tick;                       /* in nanoseconds: a power of ten */
    bool is_sampled;                /* here, or already by the decoder of a trace */
};

/* It is empty if the profile's samples have no times, or all the same one. */
void chronicle_init(struct chronicle *chronicle, const struct profile *profile, size_t limit);
void chronicle_deinit(struct chronicle *chronicle);
