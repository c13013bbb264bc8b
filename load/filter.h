/* Which samples to keep. A zeroed filter keeps them all. It owns its lists and their strings. */
#pragma once

#include "load/where.h"

typedef VEC(i32) id_list;

/* A point in a recording, counted from its first sample. */
struct time_bound {
    bool given, is_percent;
    double value; /* in seconds, or percent of the duration */
};

/* The times of a first and a last sample. */
struct sampled_span {
    u64 first, last;
};

struct filter {
    id_list pids, tids, cpus;
    VEC(char *) comms; /* names or shell patterns */
    VEC(struct where) conditions;
    struct time_bound start, end;

    /*
     * For one file of a --switch-output run, the span of the whole run, which the bounds refer to.
     */
    struct sampled_span run;
};

void filter_deinit(struct filter *filter);

/* Whether the filter keeps a sample with these labels, regardless of its time. */
bool filter_keeps(const struct filter *filter, const raw_label_list *labels);

/* Whether the result of filter_keeps() can depend on the label with this key. */
bool filter_tests_label(const struct filter *filter, const char *key);

static inline bool filter_has_labels(const struct filter *filter)
{
    return filter->pids.count || filter->tids.count || filter->cpus.count || filter->comms.count ||
           filter->conditions.count;
}

static inline bool filter_has_time(const struct filter *filter)
{
    return filter->start.given || filter->end.given;
}

static inline bool filter_needs_duration(const struct filter *filter)
{
    return (filter->start.is_percent || filter->end.is_percent) && !filter->run.first;
}

/* The times to keep: from `start`, up to but not including `end`. */
struct time_window {
    u64 start, end;
};

static inline bool time_window_has(struct time_window window, u64 time)
{
    return time >= window.start && (time < window.end || window.end == UINT64_MAX);
}

struct time_window filter_window(const struct filter *filter, u64 first_time, u64 last_time);
