/* Side-band records, held until they can be applied to the symbolizer in order of time. */
#pragma once

#include "load/perf/doubts.h"
#include "symbolize/symbolizer.h"

/* Zeroed: empty. */
struct change_queue {
    VEC(struct perf_change) changes;
};

void change_queue_deinit(struct change_queue *queue);

void change_queue_add(struct change_queue *queue, const struct perf_change *change);

/* Applies the changes stamped up to `time`. */
void change_queue_apply(struct change_queue *queue, u64 time, struct symbolizer *symbolizer,
                        struct doubts *doubts);
