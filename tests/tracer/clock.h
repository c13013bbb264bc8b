/*
 * The imagined processor's clocks. Its cores run at 3.6 GHz, its TSC at 2.4 GHz and its crystal at
 * 24 MHz. The encoder keeps time in core cycles, and derives the rest.
 */
#pragma once

#include "base/base.h"

#define CORE_RATIO 36 /* to the 100 MHz bus */
#define TSC_RATIO 24
#define TSC_PER_CRYSTAL 100
#define CYCLES_PER_CRYSTAL (TSC_PER_CRYSTAL * CORE_RATIO / TSC_RATIO)

/* Cycle 0 is at a whole MTC period, whatever that is. */
#define FIRST_TSC ((UINT64_C(250007) << 15) * TSC_PER_CRYSTAL)

#define TIME_SHIFT 31
#define TIME_MULT ((UINT64_C(10) << TIME_SHIFT) / TSC_RATIO)
#define TIME_ZERO (-7 * NS_PER_SECOND) /* the TSC starts before the kernel does */

static inline u64 tsc_at(u64 cycle)
{
    return FIRST_TSC + cycle * TSC_RATIO / CORE_RATIO;
}

/* In nanoseconds, as records have it. */
static inline u64 perf_time_at(u64 cycle)
{
    return TIME_ZERO + (u64)((unsigned __int128)tsc_at(cycle) * TIME_MULT >> TIME_SHIFT);
}
