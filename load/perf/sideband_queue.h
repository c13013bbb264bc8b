/* Sideband records, held until they can be applied to the symbolizer in order of time. */
#pragma once

#include "load/perf/doubts.h"
#include "symbolize/symbolizer.h"

/* Zeroed: empty. */
struct sideband_queue {
    VEC(struct perf_sideband) records;
};

void sideband_queue_deinit(struct sideband_queue *queue);

void sideband_queue_add(struct sideband_queue *queue, const struct perf_sideband *sideband);

/* Applies the changes stamped up to `time`. */
void sideband_queue_apply(struct sideband_queue *queue, u64 time, struct symbolizer *symbolizer,
                          struct doubts *doubts);
