/*
 * Time in a trace. Three clocks tell it, each finer than the last and counted from it:
 *
 *     TSC   the time-stamp counter, in full, at each PSB
 *     MTC   eight bits of the crystal clock, each time that they change; TMA ties it to the TSC
 *     CYC   the core's cycles since the last CYC; CBR says how long one takes
 *
 * A packet says that a time has come, so the time in hand is never later than the true one.
 */
#pragma once

#include "parser/pt/packet.h"

/* What the recording says of its clocks. All zero: the trace has no times. */
struct pt_rates {
    u64 zero, multiplier; /* from the TSC to the recording's nanoseconds */
    u32 shift;
    u32 mtc_shift;
    u32 tsc_per_crystal, crystal_per_tsc; /* a fraction; 0 if there are no MTCs */
    u32 nominal_ratio;                    /* the CBR at which a cycle is one tick; or 0 */
    bool counts_cycles;
};

/* Set the first two and zero the rest. */
struct pt_clock {
    const struct pt_rates *rates;
    u64 reference; /* a TSC that is close enough to give the top eight bits */

    u64 tsc;    /* by the last TSC or MTC; 0 before the first */
    u64 cycles; /* in all: counted, or else worked out from ticks and CBR */
    u64 cycles_at_tsc;
    u32 ratio;

    bool has_crystal, awaits_first_mtc;
    u64 crystal_tsc; /* when the crystal clock ticked last before the TMA */
    u64 crystal_start, crystal;
};

/* Any packet may be given. */
void pt_clock_advance(struct pt_clock *clock, struct pt_packet packet);

/* In the recording's nanoseconds, or 0 if not known: by TSC and MTC alone, and refined by CYC. */
u64 pt_clock_sure_time(const struct pt_clock *clock);
u64 pt_clock_fine_time(const struct pt_clock *clock);

/* How far the true time can be ahead of the sure one; UINT64_MAX if only the next TSC will tell. */
u64 pt_clock_lag(const struct pt_rates *rates);
