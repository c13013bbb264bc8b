/*
 * Decodes small traces of one small program. The packets are encoded, and the expected paths worked
 * out, from the chapter on Intel PT in volume 3 of Intel's manual.
 */
#include "parser/pt/flow.h"
#include "tests/unit/unit.h"

#define PROGRAM_START 0x1000
#define MISSING_FILE_START 0x8000 /* a page that is mapped, but whose file cannot be found */
#define UNMAPPED_ADDR 0x9000

/* clang-format off */
static const u8 program[] = {
    /* 1000 main:    nop          */ 0x90,
    /* 1001          je 1004      */ 0x74, 0x01,
    /* 1003          nop          */ 0x90,
    /* 1004          call leaf    */ 0xe8, 0x07, 0x00, 0x00, 0x00,
    /* 1009          call *%rax   */ 0xff, 0xd0,
    /* 100b          syscall      */ 0x0f, 0x05,
    /* 100d          (padding)    */ 0xcc, 0xcc, 0xcc,
    /* 1010 leaf:    nop          */ 0x90,
    /* 1011          nop          */ 0x90,
    /* 1012          ret          */ 0xc3,
    /* 1013 loop:    nop          */ 0x90,
    /* 1014          jne loop     */ 0x75, 0xfd,
    /* 1016          syscall      */ 0x0f, 0x05,
    /* 1018 get_ip:  call 101d    */ 0xe8, 0x00, 0x00, 0x00, 0x00,
    /* 101d          pop %rax     */ 0x58,
    /* 101e          ret          */ 0xc3,
    /* 101f spin:    jmp spin     */ 0xeb, 0xfe,
    /* 1021          jmp *%rax    */ 0xff, 0xe0,
    /* 1023          (invalid)    */ 0x06,
    /* 1024          call get_ip  */ 0xe8, 0xef, 0xff, 0xff, 0xff,
    /* 1029          syscall      */ 0x0f, 0x05,
    /* 102b handler: iretq        */ 0x48, 0xcf,
    /* 102d recurse: je 1034      */ 0x74, 0x05,
    /* 102f          call recurse */ 0xe8, 0xf9, 0xff, 0xff, 0xff,
    /* 1034          ret          */ 0xc3,
    /* 1035          dec %eax, or in 64-bit mode a REX prefix of the next */ 0x48,
    /* 1036          nop          */ 0x90,
    /* 1037          int $0x80    */ 0xcd, 0x80,
};
/* clang-format on */

/* Packets. Each IP is compressed to its low 16 bits. */
#define LOW_16(value) (value) % 256, (value) / 256
#define PSB 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82
#define PSBEND 2, 0x23
#define OVF 2, 0xf3
#define MODE_64 0x99, 1
#define MODE_32 0x99, 2
#define TIP(ip) 0x2d, LOW_16(ip)
#define TIP_PGE(ip) 0x31, LOW_16(ip)
#define TIP_PGD 0x01
#define FUP(ip) 0x3d, LOW_16(ip)
#define TSC(ticks) 0x19, LOW_16(ticks), 0, 0, 0, 0, 0
#define CYC(cycles) ((cycles) << 3 | 3)
#define BAD_PACKET 2, 0xff

/* A short TNT has a stop bit, then its branches from the oldest to the newest, then a zero. */
enum { N, T };
#define TNT1(a) (4 | (a) << 1)
#define TNT2(a, b) (8 | (a) << 2 | (b) << 1)
#define TNT3(a, b, c) (16 | (a) << 3 | (b) << 2 | (c) << 1)

#define START(ip) PSB, PSBEND, MODE_64, TIP_PGE(ip)
#define BYTES(...) ((struct span){(const u8[]){__VA_ARGS__}, sizeof(const u8[]){__VA_ARGS__}})

struct fixture {
    struct pt_settings settings;
    bool has_one_group;              /* the program's instructions need not be told apart */
    char program_file, missing_file; /* only their addresses are used, as objects */

    struct pt_code_image image;
    struct pt_block_store store;
    struct pt_block_cache cache;
    struct pt_steps steps;
    struct out text;

    /* For the tests that drive the walker without packets. */
    struct pt_exec_context exec_context;
    struct pt_clock clock;
    struct pt_walker walker;
};

static void update_context(void *context, struct pt_exec_context *exec_context,
                           enum pt_context_lookup lookup, u64 time)
{
    (void)context, (void)lookup, (void)time;
    *exec_context = (struct pt_exec_context){.pid = 1,
                                             .tid = 1,
                                             .until = UINT64_MAX,
                                             .changes_at = UINT64_MAX,
                                             .replaced_at = UINT64_MAX};
}

static bool resolve(void *context, const struct pt_exec_context *exec_context, u64 runtime_addr,
                    u64 time, u64 tsc, struct pt_code_address *address)
{
    (void)exec_context, (void)time, (void)tsc;
    struct fixture *self = context;
    bool in_program = runtime_addr - PROGRAM_START < sizeof program;
    *address = (struct pt_code_address){
        .object = in_program ? &self->program_file : &self->missing_file,
        .offset = runtime_addr - (in_program ? PROGRAM_START : MISSING_FILE_START),
    };
    return in_program || (runtime_addr >= MISSING_FILE_START && runtime_addr < UNMAPPED_ADDR);
}

static void read_code(void *context, const struct pt_code_address *address, struct pt_code *code)
{
    const struct fixture *self = context;
    if (address->object == &self->missing_file) {
        code->cause = CAUSE_NOT_FOUND;
        return;
    }
    code->bytes = (struct span){program + address->offset, sizeof program - address->offset};
    code->width = X86_64_BIT;
    code->valid_size = code->bytes.size;
    code->group_valid_size = self->has_one_group ? code->bytes.size : 0;
}

static int set_up(void **state)
{
    struct fixture *self = *state = NEW(struct fixture);
    self->settings = (struct pt_settings){
        .rates = {.multiplier = 1, .counts_cycles = true}, /* a tick is a nanosecond */
        .compresses_returns = true,
        .times_each_step = true,
    };
    self->image = (struct pt_code_image){self, update_context, resolve, read_code};
    pt_block_store_init(&self->store, &self->image);
    pt_block_cache_init(&self->cache, &self->store);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *self = *state;
    out_deinit(&self->text);
    pt_steps_deinit(&self->steps);
    pt_block_cache_deinit(&self->cache);
    pt_block_store_deinit(&self->store);
    free(self);
    return 0;
}

#define PT_TEST(name)                            \
    static void name##_in(struct fixture *self); \
    TEST(name)                                   \
    {                                            \
        if (!x86_is_known())                     \
            skip();                              \
        name##_in(*state);                       \
    }                                            \
    static void name##_in(struct fixture *self)

static void decode(struct fixture *self, struct span packets)
{
    struct pt_chunk chunk = {
        .own_size = packets.size, .next_time = UINT64_MAX, .end = CHUNK_ENDS_BUFFER};
    out_bytes(&chunk.bytes, packets.bytes, packets.size);
    struct pt_flow flow;
    pt_flow_init(&flow, &chunk, 0, &self->settings, &self->steps);
    pt_flow_decode(&flow, &self->cache);
    bool is_done = pt_flow_is_done(&flow);
    pt_flow_deinit(&flow);
    out_deinit(&chunk.bytes);
    assert_true(is_done);
}

/* Spells the steps as the address of each instruction, with words for the marks. */
static const char *path(struct fixture *self)
{
    struct out *text = out_reset(&self->text);
    vec_foreach (step, &self->steps.list) {
        u64 addr = step->runtime_addr;
        if (step->kind == STEP_CODE) {
            assert_ptr_equal(step->first, step->last);
            for (u32 i = 0; i < step->instructions; addr += step->first->code->lengths[i++])
                out_printf(text, " %" PRIx64, addr);
        } else if (step->kind == STEP_INTERRUPT) {
            out_printf(text, " interrupt@%" PRIx64, addr);
        } else if (step->kind != STEP_CONTEXT) {
            out_text(text, step->kind == STEP_GAP     ? " gap"
                           : step->kind == STEP_PAUSE ? " off"
                                                      : " ?");
        }
    }
    return text->size ? out_string(text) + 1 : "";
}

/* The second decoding finds the blocks linked, and so takes the walker's fast path. */
static void assert_path(struct fixture *self, struct span packets, const char *expected)
{
    for (int i = 0; i < 2; i++) {
        decode(self, packets);
        assert_string_equal(path(self), expected);
    }
}

static void assert_one_gap(const struct fixture *self, enum cause cause, const void *object)
{
    assert_int_equal(self->steps.gaps.count, 1);
    assert_int_equal(self->steps.gaps.items->cause, cause);
    assert_ptr_equal(self->steps.gaps.items->object, object);
}

static const struct pt_step *code_step(const struct fixture *self, size_t index)
{
    vec_foreach (step, &self->steps.list) {
        if (step->kind == STEP_CODE && !index--)
            return step;
    }
    fail_msg("there are too few steps");
    abort();
}

/* Branches. */

PT_TEST(tnt_bits_decide_conditional_branches)
{
    assert_path(self, BYTES(START(0x1013), TNT1(N), TIP_PGD), "1013 1014 1016 off");
    assert_path(self, BYTES(START(0x1013), TNT3(T, T, N), TIP_PGD),
                "1013 1014 1013 1014 1013 1014 1016 off");
    assert_path(self, BYTES(START(0x1013), TNT1(T), TNT2(T, N), TIP_PGD),
                "1013 1014 1013 1014 1013 1014 1016 off");
}

PT_TEST(a_long_tnt_holds_47_branches_and_one_group_is_one_step)
{
    self->has_one_group = true;
    decode(self, BYTES(START(0x1013), 2, 0xa3, 0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, TIP_PGD));
    const struct pt_step *step = code_step(self, 0);
    assert_int_equal(step->instructions, 47 * 2 + 1);
    assert_int_equal(step->branches, 46 + 1); /* the last is the system call */
    assert_int_equal(step->runtime_addr + step->span, 0x1018);
    assert_int_equal(self->steps.gaps.count, 0);
}

PT_TEST(the_walk_stops_at_the_last_branch_that_a_packet_describes)
{
    assert_path(self, BYTES(START(0x1000)), "");
    assert_path(self, BYTES(START(0x1000), TNT1(N)), "1000 1001");
}

PT_TEST(a_direct_call_has_no_packet_and_an_indirect_one_has_a_tip)
{
    assert_path(self, BYTES(START(0x1000), TNT2(N, T), TIP(0x1011), TNT1(T), TIP_PGD),
                "1000 1001 1003 1004 1010 1011 1012 1009 1011 1012 100b off");
}

PT_TEST(a_deferred_tip_comes_after_the_bits_of_later_branches)
{
    assert_path(self, BYTES(START(0x1004), TNT3(T, T, N), TIP(0x1013), TIP_PGD),
                "1004 1010 1011 1012 1009 1013 1014 1013 1014 1016 off");
}

PT_TEST(mode_exec_sets_the_width_of_the_code)
{
    assert_path(self, BYTES(START(0x1035), TIP_PGD), "1035 1037 off");
    assert_path(self, BYTES(START(0x1021), MODE_32, TIP(0x1035), TIP_PGD),
                "1021 1035 1036 1037 off");
}

/* Returns. */

PT_TEST(without_compression_a_return_has_a_tip)
{
    self->settings.compresses_returns = false;
    assert_path(self, BYTES(START(0x1004), TNT1(N), TIP(0x1013), TIP_PGD),
                "1004 1010 1011 1012 1013 1014 1016 off");
}

PT_TEST(a_return_to_another_address_has_a_tip)
{
    assert_path(self, BYTES(START(0x1004), TIP(0x1016), TIP_PGD), "1004 1010 1011 1012 1016 off");
}

PT_TEST(a_call_of_the_next_instruction_pushes_no_return_address)
{
    assert_path(self, BYTES(START(0x1024), TNT1(T), TIP_PGD), "1024 1018 101d 101e 1029 off");
}

PT_TEST(the_last_64_calls_have_compressed_returns)
{
    for (u32 returns = 64; returns <= 65; returns++) {
        struct out packets = {0};
        struct span start = BYTES(START(0x102d));
        out_bytes(&packets, start.bytes, start.size);
        for (u32 i = 0; i < 70 + 1 + returns; i++) /* 70 calls, a taken je, and the returns */
            out_char(&packets, i < 70 ? TNT1(N) : TNT1(T));
        decode(self, (struct span){(const u8 *)packets.bytes, packets.size});
        out_deinit(&packets);
        assert_int_equal(self->steps.gaps.count, returns - 64);
    }
}

PT_TEST(no_return_is_compressed_across_a_psb)
{
    assert_path(self, BYTES(START(0x1004), PSB, MODE_64, FUP(0x1011), PSBEND, TIP(0x1009)),
                "1004 1010 1011 1012");
    assert_path(self, BYTES(START(0x1004), PSB, MODE_64, FUP(0x1011), PSBEND, TNT1(T)),
                "1004 1010 gap");
}

/* Interrupts. */

PT_TEST(an_interrupt_is_a_fup_and_a_tip)
{
    assert_path(self, BYTES(START(0x1004), FUP(0x1011), TIP(0x102b), TIP(0x1011), TNT1(T)),
                "1004 1010 interrupt@1011 102b 1011 1012");
    assert_int_equal(self->steps.gaps.count, 0);
}

PT_TEST(an_interrupt_into_untraced_code_keeps_the_return_addresses)
{
    assert_path(
        self,
        BYTES(START(0x1009), TIP(0x1010), FUP(0x1012), TIP_PGD, TIP_PGE(0x1012), TNT1(T), TIP_PGD),
        "1009 1010 1011 interrupt@1012 off 1012 100b off");
}

/* Errors. */

PT_TEST(a_mismatch_rolls_back_to_the_last_tip_and_skips_to_the_next_psb)
{
    /* After the bit, the loop's next branch is conditional, so it cannot have a TIP. */
    assert_path(self,
                BYTES(START(0x1021), TIP(0x1013), TNT1(T), TIP(0x1010), TIP_PGE(0x1000), TNT1(T),
                      PSB, MODE_64, FUP(0x1016), PSBEND, TIP_PGD),
                "1021 gap 1016 off");
    assert_one_gap(self, CAUSE_CODE_MISMATCH, &self->program_file);
    assert_int_equal(self->steps.segments, 2);
}

PT_TEST(packets_that_the_code_cannot_produce_are_mismatches)
{
    const struct span traces[] = {
        BYTES(START(0x1004), TNT1(N)),     /* a compressed return is always taken */
        BYTES(START(0x1000), FUP(0x1010)), /* a conditional branch is in the way */
        BYTES(START(0x1004), FUP(0x1005)), /* the middle of an instruction */
        BYTES(START(0x101f), TNT1(T)),     /* these four: an infinite loop is never left */
        BYTES(START(0x101f), TIP(0x1000)), BYTES(START(0x101f), FUP(0x1000)),
        BYTES(START(0x101f), TIP_PGD),     BYTES(START(0x1023), TNT1(T)), /* an invalid opcode */
    };
    for (size_t i = 0; i < ARRAY_SIZE(traces); i++) {
        assert_path(self, traces[i], "gap");
        assert_one_gap(self, CAUSE_CODE_MISMATCH, &self->program_file);
    }
}

PT_TEST(unreadable_code_is_a_gap_until_a_packet_gives_the_ip)
{
    assert_path(self,
                BYTES(START(0x1009), TIP(MISSING_FILE_START), TNT2(T, N), TIP(0x1013), TNT1(N),
                      TIP_PGD, TIP_PGE(0x1016), TIP_PGD),
                "1009 gap 1016 off");
    assert_one_gap(self, CAUSE_NOT_FOUND, &self->missing_file);
}

PT_TEST(unmapped_code_is_a_gap)
{
    assert_path(self, BYTES(START(0x1021), TIP(UNMAPPED_ADDR), TNT1(T)), "1021 gap");
    assert_one_gap(self, CAUSE_UNMAPPED, NULL);
}

PT_TEST(the_fup_after_an_overflow_is_no_interrupt)
{
    assert_path(self, BYTES(START(0x1013), TNT1(T), OVF, FUP(0x1016), TIP_PGD),
                "1013 1014 gap 1016 off");
    assert_one_gap(self, CAUSE_OVERFLOW, NULL);
}

PT_TEST(a_bad_packet_is_a_gap_until_the_next_psb)
{
    assert_path(self,
                BYTES(START(0x1013), TNT1(T), BAD_PACKET, TIP_PGE(0x1000), START(0x1016), TIP_PGD),
                "1013 1014 gap 1016 off");
    assert_one_gap(self, CAUSE_BAD_PACKET, NULL);
    assert_int_equal(self->steps.gaps.items->offset, BYTES(START(0x1013), TNT1(T)).size);
    assert_int_equal(self->steps.gaps.items->size, BYTES(BAD_PACKET, TIP_PGE(0x1000)).size);
}

/* Time. */

PT_TEST(a_cyc_gives_the_time_of_the_first_branch_in_the_next_tnt)
{
    decode(self, BYTES(PSB, TSC(1000), PSBEND, MODE_64, TIP_PGE(0x1013), CYC(10), TNT3(T, T, N),
                       CYC(25), TIP_PGD));
    assert_string_equal(path(self), "1013 1014 1013 1014 1013 1014 1016 off");
    static const u64 cycles[] = {10, 10, 10, 5}; /* the last five instructions share the 25 */
    for (size_t i = 0; i < ARRAY_SIZE(cycles); i++)
        assert_int_equal(code_step(self, i)->cycles, cycles[i]);
}

PT_TEST(time_while_tracing_is_off_is_not_counted)
{
    decode(self, BYTES(PSB, TSC(1000), PSBEND, MODE_64, TIP_PGE(0x1016), TSC(1007), TIP_PGD,
                       TSC(5000), TIP_PGE(0x1016), TSC(5003), TIP_PGD));
    assert_int_equal(code_step(self, 0)->nanoseconds, 7);
    assert_int_equal(code_step(self, 1)->nanoseconds, 3);
}

/* Runs "call leaf" and leaf, which are steps of one and of three instructions. */
static struct pt_walker *walk_through_leaf(struct fixture *self)
{
    struct pt_walker *walker = &self->walker;
    pt_clock_init(&self->clock, &self->settings.rates, 0);
    pt_walker_init(walker, &self->steps, &self->exec_context, &self->clock, &self->settings);
    pt_walker_begin(walker, &self->cache);
    pt_walker_enable(walker, 0x1004, X86_64_BIT);
    assert_int_equal(pt_walker_take_tip(walker, 0x1013, X86_64_BIT), WALK_DONE);
    return walker;
}

static void run_loop_once(struct pt_walker *walker)
{
    walker->bits = T;
    walker->bit_count = 1;
    assert_int_equal(pt_walker_take_tnt(walker, 0), WALK_DONE);
}

PT_TEST(time_is_divided_by_instructions_and_none_is_lost)
{
    struct pt_walker *walker = walk_through_leaf(self);
    assert_true(pt_walker_distribute_time(walker, 400, 7));
    assert_int_equal(code_step(self, 0)->nanoseconds, 100);
    assert_int_equal(code_step(self, 1)->nanoseconds, 300);
    assert_int_equal(code_step(self, 0)->cycles + code_step(self, 1)->cycles, 7);
    assert_false(pt_walker_distribute_time(walker, 400, 7));
    assert_int_equal(code_step(self, 1)->nanoseconds, 300);
}

PT_TEST(the_last_step_gets_all_the_time_if_only_totals_matter)
{
    self->settings.times_each_step = false;
    assert_true(pt_walker_distribute_time(walk_through_leaf(self), 400, 0));
    assert_int_equal(code_step(self, 0)->nanoseconds, 0);
    assert_int_equal(code_step(self, 1)->nanoseconds, 400);
}

PT_TEST(instructions_before_a_reset_get_no_time)
{
    self->has_one_group = true;
    struct pt_walker *walker = walk_through_leaf(self);
    run_loop_once(walker);
    pt_walker_reset_time(walker);
    run_loop_once(walker); /* which makes the same step longer */
    pt_walker_jump(walker, 0x1010, X86_64_BIT);
    assert_int_equal(pt_walker_run_to(walker, 0x1012), WALK_DONE);

    assert_true(pt_walker_distribute_time(walker, 400, 0));
    static const u64 instructions[] = {1, 3, 4, 2}, nanoseconds[] = {0, 0, 200, 200};
    for (size_t i = 0; i < ARRAY_SIZE(nanoseconds); i++) {
        assert_int_equal(code_step(self, i)->instructions, instructions[i]);
        assert_int_equal(code_step(self, i)->nanoseconds, nanoseconds[i]);
    }
}

PT_TEST(rolling_back_removes_only_unconfirmed_steps)
{
    struct pt_walker *walker = walk_through_leaf(self);
    run_loop_once(walker);
    assert_string_equal(path(self), "1004 1010 1011 1012 1013 1014");
    pt_walker_roll_back(walker);
    assert_string_equal(path(self), "1004 1010 1011 1012");
    assert_false(pt_walker_distribute_time(walker, 400, 0));
}

#define WITH_FIXTURE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

GROUP(pt_walker, WITH_FIXTURE(tnt_bits_decide_conditional_branches),
      WITH_FIXTURE(a_long_tnt_holds_47_branches_and_one_group_is_one_step),
      WITH_FIXTURE(the_walk_stops_at_the_last_branch_that_a_packet_describes),
      WITH_FIXTURE(a_direct_call_has_no_packet_and_an_indirect_one_has_a_tip),
      WITH_FIXTURE(a_deferred_tip_comes_after_the_bits_of_later_branches),
      WITH_FIXTURE(mode_exec_sets_the_width_of_the_code),
      WITH_FIXTURE(without_compression_a_return_has_a_tip),
      WITH_FIXTURE(a_return_to_another_address_has_a_tip),
      WITH_FIXTURE(a_call_of_the_next_instruction_pushes_no_return_address),
      WITH_FIXTURE(the_last_64_calls_have_compressed_returns),
      WITH_FIXTURE(no_return_is_compressed_across_a_psb),
      WITH_FIXTURE(an_interrupt_is_a_fup_and_a_tip),
      WITH_FIXTURE(an_interrupt_into_untraced_code_keeps_the_return_addresses),
      WITH_FIXTURE(a_mismatch_rolls_back_to_the_last_tip_and_skips_to_the_next_psb),
      WITH_FIXTURE(packets_that_the_code_cannot_produce_are_mismatches),
      WITH_FIXTURE(unreadable_code_is_a_gap_until_a_packet_gives_the_ip),
      WITH_FIXTURE(unmapped_code_is_a_gap), WITH_FIXTURE(the_fup_after_an_overflow_is_no_interrupt),
      WITH_FIXTURE(a_bad_packet_is_a_gap_until_the_next_psb),
      WITH_FIXTURE(a_cyc_gives_the_time_of_the_first_branch_in_the_next_tnt),
      WITH_FIXTURE(time_while_tracing_is_off_is_not_counted),
      WITH_FIXTURE(time_is_divided_by_instructions_and_none_is_lost),
      WITH_FIXTURE(the_last_step_gets_all_the_time_if_only_totals_matter),
      WITH_FIXTURE(instructions_before_a_reset_get_no_time),
      WITH_FIXTURE(rolling_back_removes_only_unconfirmed_steps))
