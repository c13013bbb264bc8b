#include "parser/pt/clock.h"
#include "tests/unit/unit.h"

#define TICKS_PER_CRYSTAL 100
#define FAST_TICKS 37

static void feed(struct pt_clock *clock, enum pt_packet_kind kind, u64 payload)
{
    pt_clock_advance(clock, (struct pt_packet){.payload = payload, .kind = kind});
}

/* The model is a crystal clock that has been counting since the TSC was 0. */
TEST(every_mtc_period_gives_the_true_time)
{
    u64 seed = 3;
    for (u32 shift = 0; shift < 16; shift++) {
        struct pt_rates rates = {.multiplier = 1,
                                 .mtc_shift = shift,
                                 .tsc_per_crystal = TICKS_PER_CRYSTAL,
                                 .crystal_per_tsc = 1};
        struct pt_clock clock;
        pt_clock_init(&clock, &rates, 0);
        u64 crystal = next_random(&seed) + 1;
        feed(&clock, PT_TSC, crystal * TICKS_PER_CRYSTAL + FAST_TICKS);
        feed(&clock, PT_TMA, (crystal & 0xffff) | FAST_TICKS << 24);
        for (int i = 0; i < 1000; i++) { /* after the first, the CPU may drop some */
            crystal = ((crystal >> shift) + 1 + (i ? next_random(&seed) % 200 : 0)) << shift;
            feed(&clock, PT_MTC, crystal >> shift & 0xff);
            assert_int_equal(pt_clock_coarse_time(&clock), crystal * TICKS_PER_CRYSTAL);
        }
    }
}

TEST(the_reference_gives_the_top_of_the_tsc)
{
    struct pt_rates rates = {.multiplier = 1};
    struct pt_clock clock;
    pt_clock_init(&clock, &rates, BIT(56) + 5);
    feed(&clock, PT_TSC, 9);
    assert_int_equal(pt_clock_coarse_time(&clock), BIT(56) + 9);
    feed(&clock, PT_TSC, BIT(56) - 9);
    assert_int_equal(pt_clock_coarse_time(&clock), BIT(56) - 9);
}

TEST(cycles_refine_the_time_at_the_cores_own_rate)
{
    struct pt_rates rates = {
        .zero = 7, .multiplier = 1, .shift = 1, .nominal_ratio = 20, .counts_cycles = true};
    struct pt_clock clock;
    pt_clock_init(&clock, &rates, 0);
    feed(&clock, PT_TSC, 1000);
    feed(&clock, PT_CBR, 40);
    feed(&clock, PT_CYC, 400);
    assert_int_equal(pt_clock_coarse_time(&clock), 507);
    assert_int_equal(pt_clock_fine_time(&clock), 607);
}

GROUP(trace_clock, cmocka_unit_test(every_mtc_period_gives_the_true_time),
      cmocka_unit_test(the_reference_gives_the_top_of_the_tsc),
      cmocka_unit_test(cycles_refine_the_time_at_the_cores_own_rate))
