/*
 * Decodes what the kernel gives for a read of a counter or of a group: the READ field of a sample,
 * and the body of a READ record. Its layout follows the event's read_format.
 */
#pragma once

#include "parser/perfdata/header/event.h"
#include "parser/perfdata/record.h"

struct counter_value {
    u64 id; /* 0 if the format has no ids */
    u64 total;
};

/* A zeroed struct is empty. */
struct group_read {
    u64 time_enabled, time_running; /* both 0 unless the format has both */
    VEC(struct counter_value) values;
};

/* Replaces the content of `read`, and reuses its memory. */
void group_read_decode(struct group_read *read, u64 format, struct cursor field);
void group_read_copy(struct group_read *to, const struct group_read *from);
void group_read_deinit(struct group_read *read);

/* Identifies one group's series of totals. */
struct counter_key {
    u64 id;  /* of the group's first counter */
    i64 tid; /* 0 unless each thread has totals of its own */
};

/* `read` is the sample's, and must have a value. */
struct counter_key counter_key_of(const struct perf_events *events,
                                  const struct perf_sample *sample, const struct group_read *read);

/* Whether a read in this format says for how much of the time the counters were running. */
bool read_format_has_times(u64 format);
