/*
 * Has all the buffers of a trace decoded, and delivers their steps in order of time.
 *
 * Following packets through code needs no stack, so chunks are decoded ahead on any thread. What a
 * stack was depends on all that came before, so one thread takes the steps, a stretch at a time:
 *
 *     CPU 0   ├ A ── A ─┤├ B ──────┤
 *     CPU 1        ├ C ────── A ───┤        delivered: A  C  A  B  A
 */
#pragma once

#include "load/load.h"
#include "parser/perfdata/trace.h"

struct replay_sink {
    void *context;

    /*
     * The steps from `first` up to `end` are of one scene, and begin with its mark if it has one.
     * False ends the replay.
     */
    bool (*stretch)(void *context, u32 buffer, const struct pt_steps *steps, size_t first,
                    size_t end);
};

/* The steps' blocks last until replay_destroy(). */
struct replay *replay_create(const struct perf_trace *trace, const struct pt_world *world,
                             const struct load_options *options);
void replay_destroy(struct replay *replay);

/* When a buffer's first PSB came: 0 if the trace has no times, UINT64_MAX if it has no PSB. */
u64 replay_start_time(const struct replay *replay, u32 buffer);

struct replay_totals {
    u64 segments, doubts; /* as the steps have them */
    int failure;          /* an errno from reading, or 0 */
};

struct replay_totals replay_run(struct replay *replay, const struct replay_sink *sink);
