/*
 * Computes the time from a trace's timing packets. There are three kinds, each finer than the one
 * before and relative to it:
 *
 *     TSC   the time-stamp counter, at each PSB
 *     MTC   eight bits of the crystal clock, whenever they change; TMA aligns it with the TSC
 *     CYC   the core's cycles since the last CYC; CBR gives the core's frequency
 *
 * A packet reports a time that has already passed, so the clock can lag behind the true time but is
 * never ahead of it.
 */
#pragma once

#include "parser/pt/packet.h"

/* The clock parameters of the recording. If all are zero, the trace has no times. */
struct pt_rates {
    u64 zero, multiplier; /* with `shift`, these convert the TSC to perf's nanoseconds */
    u32 shift;
    u32 mtc_shift;
    u32 tsc_per_crystal, crystal_per_tsc; /* the ratio of the two clocks; 0 if there are no MTCs */
    u32 nominal_ratio;                    /* the CBR at which one cycle is one TSC tick; or 0 */
    bool counts_cycles;
};

struct pt_clock {
    const struct pt_rates *rates;
    u64 reference; /* a nearby TSC value, for the top eight bits that a TSC packet lacks */

    u64 tsc;    /* as of the last TSC or MTC packet; 0 before the first */
    u64 cycles; /* the total so far, from CYC packets or else estimated from ticks and CBR */
    u64 cycles_at_tsc;
    u32 ratio;

    bool has_crystal, awaits_first_mtc;
    u64 crystal_tsc; /* the TSC at the last crystal tick before the TMA */
    u64 crystal_start, crystal;
};

/* The rates are borrowed. */
void pt_clock_init(struct pt_clock *clock, const struct pt_rates *rates, u64 reference);

/* Packets other than timing packets are ignored. */
void pt_clock_advance(struct pt_clock *clock, struct pt_packet packet);

/*
 * These return perf's nanoseconds, or 0 if the time is not known. The coarse time uses only TSC and
 * MTC, and the fine time adds the cycles since then.
 */
u64 pt_clock_coarse_time(const struct pt_clock *clock);
u64 pt_clock_fine_time(const struct pt_clock *clock);

/*
 * Returns how far the coarse time can lag behind the true time, or UINT64_MAX if there are no MTCs
 * to bound that.
 */
u64 pt_clock_max_lag(const struct pt_rates *rates);
