/*
 * Decodes all the buffers of a trace, and delivers their steps in order of time.
 *
 * Decoding needs no call stack, so chunks are decoded ahead on the thread pool, and summarized
 * there if the sink allows. A call stack depends on everything before it, so one thread receives
 * all the steps or summaries, one execution context at a time. Here A, B and C are traced threads:
 *
 *     CPU 0   ├ A ── A ─┤├ B ──────┤
 *     CPU 1        ├ C ────── A ───┤        delivered: A  C  A  B  A
 */
#pragma once

#include "load/options.h"
#include "load/pt/summary/summaries.h"
#include "parser/perfdata/trace.h"

struct replay_sink {
    void *context;

    /*
     * Receives the steps from `first` up to `end`. They ran in one execution context, and begin
     * with its mark if it has one. Unless `summaries` is NULL, `steps` are its steps. Returning
     * false ends the replay.
     */
    bool (*deliver)(void *context, u32 buffer, const struct pt_steps *steps,
                    const struct summaries *summaries, size_t first, size_t end);

    /* deliver() may change these, but must not disable them. */
    const struct summary_options *summary_options;
};

/* The arguments are borrowed. The blocks that the steps point to last until replay_destroy(). */
struct replay *replay_create(const struct perf_trace *trace, const struct pt_code_image *image,
                             const struct load_options *options);
void replay_destroy(struct replay *replay);

/*
 * Returns the time of a buffer's first PSB: 0 if the trace has no times, UINT64_MAX if the buffer
 * has no PSB. Call it before replay_run().
 */
u64 replay_start_time(const struct replay *replay, u32 buffer);

struct replay_totals {
    u64 segments, uncertain_regions; /* summed over every `struct pt_steps` */
    int failure;                     /* an errno from reading, or 0 */
};

struct replay_totals replay_run(struct replay *replay, const struct replay_sink *sink);
