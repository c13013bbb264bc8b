#include "parser/pt/clock.h"

#define TSC_BITS 56
#define MTC_BITS 8
#define TMA_BITS 16

void pt_clock_init(struct pt_clock *clock, const struct pt_rates *rates, u64 reference)
{
    *clock = (struct pt_clock){.rates = rates, .reference = reference};
}

static u64 nanoseconds_in(const struct pt_rates *rates, u64 ticks)
{
    u64 whole = ticks >> rates->shift, rest = ticks & (BIT(rates->shift) - 1);
    return whole * rates->multiplier + (rest * rates->multiplier >> rates->shift);
}

static u64 ticks_in(const struct pt_rates *rates, u64 crystal_ticks)
{
    return crystal_ticks * rates->tsc_per_crystal / rates->crystal_per_tsc;
}

static void set_tsc(struct pt_clock *clock, u64 tsc)
{
    const struct pt_rates *rates = clock->rates;
    if (!rates->counts_cycles && rates->nominal_ratio && clock->tsc && tsc > clock->tsc)
        clock->cycles += (tsc - clock->tsc) * clock->ratio / rates->nominal_ratio;
    clock->tsc = tsc;
    clock->cycles_at_tsc = clock->cycles;
}

/* Returns the value with these low bits that is nearest to the reference. */
static u64 widen(u64 low_bits, u64 reference)
{
    u64 ahead = (low_bits - reference) & (BIT(TSC_BITS) - 1), behind = BIT(TSC_BITS) - ahead;
    return behind < ahead && behind <= reference ? reference - behind : reference + ahead;
}

static void read_mtc(struct pt_clock *clock, u64 bits)
{
    u32 shift = clock->rates->mtc_shift;
    u32 known_bits = clock->awaits_first_mtc ? MIN(MTC_BITS, TMA_BITS - shift) : MTC_BITS;
    u64 periods = (bits - (clock->crystal >> shift)) & (BIT(known_bits) - 1);
    u64 now = ((clock->crystal >> shift) + periods) << shift;

    /*
     * A TMA has only 16 bits of the crystal clock, so it may lack the top bits of an MTC. The first
     * MTC supplies them, for the start of the interval as well as its end.
     */
    u64 missed = ((bits - (now >> shift)) & (BIT(MTC_BITS) - 1)) << shift;
    clock->crystal = now + missed;
    clock->crystal_start += missed;
    clock->awaits_first_mtc = false;
    if (clock->crystal > clock->crystal_start) {
        u64 tsc =
            clock->crystal_tsc + ticks_in(clock->rates, clock->crystal - clock->crystal_start);
        set_tsc(clock, MAX(tsc, clock->tsc));
    }
}

void pt_clock_advance(struct pt_clock *clock, struct pt_packet packet)
{
    switch (packet.kind) {
    case PT_TSC:
        set_tsc(clock, widen(packet.payload, clock->reference));
        clock->has_crystal = false;
        break;
    case PT_TMA:
        clock->has_crystal = clock->awaits_first_mtc = clock->tsc && clock->rates->crystal_per_tsc;
        clock->crystal_tsc = clock->tsc - PT_TMA_FAST(packet.payload);
        clock->crystal = clock->crystal_start = PT_TMA_CRYSTAL(packet.payload);
        break;
    case PT_MTC:
        if (clock->has_crystal)
            read_mtc(clock, packet.payload);
        break;
    case PT_CYC:
        clock->cycles += clock->rates->counts_cycles ? packet.payload : 0;
        break;
    case PT_CBR:
        clock->ratio = PT_CBR_RATIO(packet.payload);
        break;
    default:
        break;
    }
}

static u64 time_at(const struct pt_clock *clock, u64 tsc)
{
    const struct pt_rates *rates = clock->rates;
    return clock->tsc && rates->multiplier ? rates->zero + nanoseconds_in(rates, tsc) : 0;
}

u64 pt_clock_coarse_time(const struct pt_clock *clock)
{
    return time_at(clock, clock->tsc);
}

u64 pt_clock_fine_time(const struct pt_clock *clock)
{
    u64 cycles = clock->cycles - clock->cycles_at_tsc;
    u64 ticks = cycles && clock->ratio ? cycles * clock->rates->nominal_ratio / clock->ratio : 0;
    return time_at(clock, clock->tsc + ticks);
}

u64 pt_clock_max_lag(const struct pt_rates *rates)
{
    return rates->multiplier && rates->crystal_per_tsc
               ? nanoseconds_in(rates, ticks_in(rates, BIT(rates->mtc_shift))) + 1
               : UINT64_MAX;
}
