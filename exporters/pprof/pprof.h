/* Writes pprof's gzipped profile.proto. It is symbolized, so reading it needs no binaries. */
#pragma once

#include "base/pool.h"
#include "profile/selection.h"

enum pprof_dialect {
    PPROF_TRUE_UNITS,      /* EVENT_samples and EVENT */
    PPROF_PERF_TO_PROFILE, /* EVENT_sample and EVENT_event, as counts */
};

/* Writes every event and every label. The selection decides the default sample type. */
void export_pprof(struct out *out, const struct selection *selection, enum pprof_dialect dialect,
                  struct pool *pool);
