/*
 * Writes Perfetto's protobuf trace: the calls of an Intel PT trace as slices, and a recording's
 * stack samples, thread states, paired events and tracepoints. The profile must have one input, and
 * times are those of its clock. The arguments are borrowed, and nothing here fails.
 */
#pragma once

#include "profile/selection.h"

/* This many slices take about 45 MB, and the viewer about ten seconds to load. */
#define DEFAULT_CALL_LIMIT 1000000

/* Adds what the exporter needs to a plan. Of a trace's calls it keeps the `call_limit` longest. */
void perfetto_plan(struct load_plan *plan, size_t call_limit);

/* Says which of a trace's calls were kept, or is NULL if all were. The caller frees it. */
char *perfetto_describe_cut(const struct profile *profile);

/*
 * The selection gives the stack samples. If its event is not a sampled one, they are those of the
 * first event that is, and that is no tracepoint.
 */
void export_perfetto(struct out *out, const struct selection *selection);
