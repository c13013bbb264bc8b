/*
 * Works out what a recording's totals lack, and why: samples that were lost, timer ticks that were
 * skipped, throttling, and time in the kernel that was not sampled.
 */
#pragma once

#include "load/perf/event_totals.h"
#include "parser/perfdata/perfdata.h"

/* Sets the input's counts of lost samples and throttles, and its causes of missing weight. */
void describe_missing_samples(struct input *input, const struct perfdata *data,
                              const event_totals *totals);
