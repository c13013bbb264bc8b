/*
 * How perf was asked to sample one event of a recording. This is plain data, which `struct input`
 * holds.
 */
#pragma once

#include "base/base.h"

enum event_source {
    SOURCE_CLOCK,      /* cpu-clock and task-clock */
    SOURCE_HARDWARE,   /* a counter of the CPU or of another device */
    SOURCE_OCCURRENCE, /* something that the kernel reports each time: a tracepoint, a page fault */
    SOURCE_DUMMY,      /* perf's carrier of sideband records, which never has samples */
};

struct event_sampling {
    u32 event; /* the profile's id */
    enum event_source source;
    u64 frequency, period; /* -F and -c; at least one of them is 0 */
    bool lacks_periods;    /* -F with --no-period, so each sample is weighed by the frequency */
    bool excludes_kernel, excludes_user;
    bool occurs_only_in_kernel;
};
