/* Sideband records, held until they can be applied to the symbolizer in order of time. */
#pragma once

#include "load/perf/corruption/suspect_maps.h"
#include "load/perf/labels/processes.h"
#include "symbolize/symbolizer.h"

/* A zeroed queue is empty. It owns copies of its records' strings. */
struct sideband_queue {
    VEC(struct perf_sideband) records;
    struct interner texts;
    u64 earliest_time; /* of the records, if there are any */
};

void sideband_queue_deinit(struct sideband_queue *queue);

void sideband_queue_add(struct sideband_queue *queue, const struct perf_sideband *sideband);

/* Whether it has a record up to and including `time`. */
static inline bool sideband_queue_has_due(const struct sideband_queue *queue, u64 time)
{
    return queue->records.count && queue->earliest_time <= time;
}

/* Applies and removes the records up to and including `time`. */
void sideband_queue_apply(struct sideband_queue *queue, u64 time, struct symbolizer *symbolizer,
                          struct suspect_maps *suspects, struct processes *processes);
