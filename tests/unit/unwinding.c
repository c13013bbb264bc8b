#include "symbolize/unwind/unwind.h"
#include "tests/unit/unit.h"

#include <dwarf.h>
#include <endian.h>

#define STACK_START 0x7000
#define BP_SP_IP 0x1c0

static struct unwinder start_at(u64 pc, const u64 *stack, size_t words)
{
    struct unwinder unwinder;
    struct stack_copy copy = {{(const u8 *)stack, words * sizeof *stack}, true};
    assert_true(
        unwinder_init(&unwinder, &arch_x86_64, BP_SP_IP, (const u64[]){1, STACK_START, pc}, copy));
    return unwinder;
}

static const struct saved_register return_address = {.number = 16, .cfa_offset = -8};

static struct unwind_rule rule_with_frame(i64 size)
{
    return (struct unwind_rule){.return_is_saved = true,
                                .return_register = 16,
                                .cfa_register = 7,
                                .cfa_offset = size,
                                .saved_count = 1,
                                .saved = &return_address};
}

/* What linkers write for the PLT: a word has been pushed from byte 11 of each 16. */
TEST(the_expression_of_a_plt)
{
    static const struct operation operations[] = {
        {.code = DW_OP_breg7, .operand = 8},
        {.code = DW_OP_breg16},
        {.code = DW_OP_lit15},
        {.code = DW_OP_and},
        {.code = DW_OP_lit11},
        {.code = DW_OP_ge},
        {.code = DW_OP_lit3},
        {.code = DW_OP_shl},
        {.code = DW_OP_plus},
    };
    struct unwind_rule rule = rule_with_frame(0);
    rule.cfa_expression = (struct expression){operations, ARRAY_SIZE(operations)};
    const u64 stack[] = {htole64(0x111), htole64(0x222)};
    for (u64 offset = 10; offset <= 11; offset++) {
        struct unwinder unwinder = start_at(0x1020 + offset, stack, 2);
        assert_true(unwinder_step(&unwinder, &rule));
        assert_int_equal(unwinder.pc, offset == 10 ? 0x111 : 0x222);
    }

    rule.cfa_expression = (struct expression){operations + 3, 1}; /* takes from an empty stack */
    struct unwinder unwinder = start_at(0x1020, stack, 2);
    assert_false(unwinder_step(&unwinder, &rule));
}

/* The result of one operation on a stack of two numbers, or UINT64_MAX if it fails. */
static u64 applied(u8 code, i64 first, i64 second)
{
    const struct operation operations[] = {
        {.code = DW_OP_consts, .operand = first},
        {.code = DW_OP_consts, .operand = second},
        {.code = DW_OP_nop},
        {.code = code},
    };
    const u64 stack[] = {htole64(0x111)};
    struct unwinder unwinder = start_at(0x1000, stack, 1);
    struct expression expression = {operations, ARRAY_SIZE(operations)};
    u64 result;
    bool is_value;
    return unwinder_evaluate(&unwinder, expression, 0, &result, &is_value) ? result : UINT64_MAX;
}

TEST(each_operation_is_as_dwarf_defines_it)
{
    static const struct {
        u8 code;
        i64 first, second;
        u64 result;
    } cases[] = {
        {DW_OP_minus, 12, 5, 7},
        {DW_OP_mul, 12, 5, 60},
        {DW_OP_or, 12, 5, 13},
        {DW_OP_xor, 12, 5, 9},
        {DW_OP_shr, 12, 2, 3},
        {DW_OP_shr, 12, 64, 0},
        {DW_OP_shl, 12, 64, 0},
        {DW_OP_eq, 5, 5, 1},
        {DW_OP_ne, 5, 5, 0},
        {DW_OP_gt, -1, 5, 0},
        {DW_OP_le, -1, 5, 1},
        {DW_OP_lt, 5, 5, 0},
        {DW_OP_dup, 12, 5, 5},
        {DW_OP_over, 12, 5, 12},
        {DW_OP_drop, 12, 5, 12},
        {DW_OP_deref, 0, STACK_START, 0x111},
        {DW_OP_deref, 0, STACK_START + 8, UINT64_MAX}, /* beyond the copy */
        {DW_OP_breg3, 0, 0, UINT64_MAX},               /* which was not sampled */
        {DW_OP_bra, 0, 0, UINT64_MAX},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_int_equal(applied(cases[i].code, cases[i].first, cases[i].second), cases[i].result);
}

TEST(a_return_address_can_be_in_another_register)
{
    const struct operation in_bp = {.code = DW_OP_regx, .operand = 6};
    const struct saved_register saved = {.number = 16, .expression = {&in_bp, 1}};
    struct unwind_rule rule = rule_with_frame(8);
    rule.saved = &saved;
    const u64 stack[] = {htole64(0x111)};
    struct unwinder unwinder = start_at(0x1000, stack, 1);
    assert_true(unwinder_step(&unwinder, &rule));
    assert_int_equal(unwinder.pc, 1);
}

TEST(a_rule_for_another_architecture_is_not_followed)
{
    const u64 stack[] = {htole64(0x111)};
    struct unwind_rule rule = rule_with_frame(8);
    rule.elf_machine = arch_arm64.elf_machine;
    struct unwinder unwinder = start_at(0x1000, stack, 1);
    assert_false(unwinder_step(&unwinder, &rule));
    assert_int_equal(unwinder.cause, CAUSE_UNWIND_ARCHITECTURE);
}

TEST(the_end_of_the_copy_is_told_from_the_end_of_the_stack)
{
    const u64 stack[] = {htole64(0x111), 0};
    struct unwind_rule rule = rule_with_frame(8);
    for (size_t words = 1; words <= 2; words++) {
        struct unwinder unwinder = start_at(0x1000, stack, words);
        assert_true(unwinder_step(&unwinder, &rule));
        assert_false(unwinder_step(&unwinder, &rule));
        assert_int_equal(unwinder.cause, words == 1 ? CAUSE_STACK_COPY : CAUSE_NONE);
    }
}

TEST(a_rule_that_goes_nowhere_ends)
{
    const u64 stack[] = {htole64(0x111)};
    const struct saved_register same_word = {.number = 16};
    struct unwind_rule rule = rule_with_frame(0);
    rule.saved = &same_word;
    struct unwinder unwinder = start_at(0x1000, stack, 1);
    int steps = 0;
    while (steps < 1000 && unwinder_step(&unwinder, &rule))
        steps++;
    assert_in_range(steps, 1, 100);
    assert_int_equal(unwinder.cause, CAUSE_NO_UNWIND_INFO);
}

GROUP(unwinding, cmocka_unit_test(the_expression_of_a_plt),
      cmocka_unit_test(each_operation_is_as_dwarf_defines_it),
      cmocka_unit_test(a_return_address_can_be_in_another_register),
      cmocka_unit_test(a_rule_for_another_architecture_is_not_followed),
      cmocka_unit_test(the_end_of_the_copy_is_told_from_the_end_of_the_stack),
      cmocka_unit_test(a_rule_that_goes_nowhere_ends))
