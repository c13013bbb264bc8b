/*
 * The stack walk, under any rules that symbolize/unwind/cfi.c could give. An input is an
 * architecture, the sampled registers, a few rules, and then the stack. A frame's address chooses
 * its rule.
 */
#include "symbolize/unwind/unwind.h"

#include "base/containers/arena.h"
#include "base/cursor.h"
#include "tests/fuzz/fuzz.h"

#define RULE_COUNT 4
#define OPERATIONS_LIMIT 48
#define SPARE_STEPS 64 /* that need not move up the stack */

static struct expression read_expression(struct cursor *input, struct arena *arena)
{
    size_t count = cursor_u8(input) % OPERATIONS_LIMIT;
    struct operation *operations = arena_alloc(arena, count * sizeof *operations);
    for (struct operation *each = operations; each < operations + count; each++) {
        each->code = cursor_u8(input);
        each->operand = cursor_u64(input);
        each->second_operand = cursor_u8(input);
    }
    return (struct expression){operations, count};
}

static struct unwind_rule read_rule(struct cursor *input, struct arena *arena)
{
    struct unwind_rule rule = {cursor_u8(input) % (RULE_GIVE_UP + 1),
                               .cause = CAUSE_NO_UNWIND_INFO};
    u8 flags = cursor_u8(input);
    rule.is_entry = flags & BIT(0);
    rule.in_vdso = flags & BIT(1);
    rule.is_signal_frame = flags & BIT(2);
    rule.return_is_saved = flags & BIT(3);
    rule.elf_machine = cursor_u8(input);
    rule.return_register = cursor_u8(input) % REGISTER_COUNT;
    rule.cfa_register = cursor_u8(input) % REGISTER_COUNT;
    rule.cfa_offset = (i64)cursor_u64(input);
    rule.cfa_expression = read_expression(input, arena);

    rule.saved_count = cursor_u8(input) % (REGISTER_COUNT + 1);
    struct saved_register *saved = arena_alloc(arena, rule.saved_count * sizeof *saved);
    for (struct saved_register *each = saved; each < saved + rule.saved_count; each++) {
        each->number = cursor_u8(input) % REGISTER_COUNT;
        each->cfa_offset = (i32)cursor_u32(input);
        each->expression = read_expression(input, arena);
    }
    rule.saved = saved;
    return rule;
}

void fuzz_unwind(struct span bytes)
{
    static const struct arch *const arches[] = {&arch_x86_64, &arch_i386, &arch_arm64};
    struct cursor input = cursor_over(bytes, false);
    const struct arch *arch = arches[cursor_u8(&input) % ARRAY_SIZE(arches)];
    struct stack_copy stack = {.is_partial = cursor_u8(&input) & 1};
    u64 mask = cursor_u64(&input), registers[64];
    for (int i = 0; i < __builtin_popcountll(mask); i++)
        registers[i] = cursor_u64(&input);

    struct arena arena = {0};
    struct unwind_rule rules[RULE_COUNT];
    for (size_t i = 0; i < RULE_COUNT; i++)
        rules[i] = read_rule(&input, &arena);
    stack.bytes = cursor_bytes(&input, input.left);

    struct unwinder unwinder;
    if (unwinder_init(&unwinder, arch, mask, registers, stack)) {
        /* Each step in place may go back down the stack, to climb it again. */
        size_t most_steps = SPARE_STEPS * (stack.bytes.size / arch->word_size + 1);
        for (size_t steps = 0; unwinder_step(&unwinder, &rules[unwinder.pc % RULE_COUNT]); steps++)
            CHECK(steps < most_steps);
    }
    arena_deinit(&arena);
}
