/* Turns the steps of one buffer into summaries. Nothing here fails. */
#pragma once

#include "load/pt/summary/open_summary.h"
#include "parser/perfdata/trace.h"

/* A zeroed summarizer is ready for summarizer_begin(). Only one thread may use it at a time. */
struct summarizer {
    const struct perf_trace *trace;
    struct open_summary open;
    u64 step_count;
};

void summarizer_deinit(struct summarizer *summarizer);

/* Empties `out`. It and the trace are borrowed. The trace's forks must be in order of time. */
void summarizer_begin(struct summarizer *summarizer, struct summaries *out,
                      const struct summary_options *options, const struct perf_trace *trace);

/*
 * Adds steps that follow those that were added before. Their repeats must stay as they are until
 * summarizer_end(), except that more may be learnt.
 */
void summarizer_add(struct summarizer *summarizer, const struct pt_steps *steps);

/* Returns whether the summaries are so large that they should be consumed before more are added. */
bool summarizer_is_full(const struct summarizer *summarizer);

void summarizer_end(struct summarizer *summarizer);
