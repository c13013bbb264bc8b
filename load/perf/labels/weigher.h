/*
 * Replaces the periods of samples for `--weight FIELD` and `--weight latency`. A zeroed weigher
 * changes nothing. Only the thread that reads the recording uses it.
 */
#pragma once

#include "load/perf/labels/fields.h"

struct weigher {
    const char *key; /* borrowed; NULL if samples keep their periods */
    struct field_finder finder;
    u64 negative_values; /* they are counted as 0 */
};

void weigher_init(struct weigher *weigher, const struct perf_header *header, const char *key);
void weigher_deinit(struct weigher *weigher);

/* A sample of an event that lacks the field keeps its period. */
u64 weigher_weigh(struct weigher *weigher, const struct perf_sample *sample);

/* The unit of an event's weights; or NULL if they are still its periods. */
const char *weigher_unit(struct weigher *weigher, u32 event);

/* Why an event cannot be weighed so, and what it can be weighed by. The caller frees the text. */
char *weigher_explain(struct weigher *weigher, u32 event);
