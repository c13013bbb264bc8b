/*
 * Works out what a recording's totals lack, and why: samples that were lost, timer ticks that were
 * skipped, throttling, and time in the kernel that was not sampled.
 */
#pragma once

#include "load/perf/scheduler.h"

/* Fills `lost`, `throttles` and `shortfall` of the input. */
void describe_shortfall(struct input *input, const struct perfdata *data,
                        const event_totals *totals);
