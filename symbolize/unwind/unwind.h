/*
 * Walks a copy of a user stack. The caller finds the rule for each frame's address:
 *
 *     if (unwinder_init(&unwinder, ...))
 *         do
 *             rule = rule_at(unwinder.pc - unwinder.pc_is_return);
 *         while (unwinder_step(&unwinder, rule));
 *
 * Every step moves up the stack, or uses up a small allowance, so every walk ends.
 */
#pragma once

#include "symbolize/unwind/arch.h"
#include "symbolize/unwind/rule.h"

struct stack_copy {
    struct span bytes; /* from the stack pointer up */
    bool is_partial;   /* the stack went on beyond it */
};

struct unwinder {
    u64 pc;
    bool pc_is_return;
    enum cause cause; /* after the last step: why the stack is cut, or CAUSE_NONE if it is whole */

    const struct arch *arch;
    struct stack_copy stack;
    u64 stack_start;
    u64 registers[REGISTER_COUNT];
    u64 known; /* a bit for each register */
    bool sp_is_rough;
    bool ran_out;      /* a read went beyond the copy */
    bool is_off_stack; /* a signal frame has led to another stack than the one that was copied */
    unsigned steps_in_place;
};

/* `values` has a word for each bit of `mask`. False if the pc or the stack pointer is missing. */
bool unwinder_init(struct unwinder *unwinder, const struct arch *arch, u64 mask, const u64 *values,
                   struct stack_copy stack);

/* Moves to the caller. False if there is none, or it cannot be found. */
bool unwinder_step(struct unwinder *unwinder, const struct unwind_rule *rule);

/* The rest is for the unwinder's own parts. */

/* These two fail on a register that was lost and on memory outside the copy. */
static inline bool unwinder_register(const struct unwinder *unwinder, u64 number, u64 *value)
{
    if (number >= REGISTER_COUNT || !(unwinder->known & BIT(number)))
        return false;
    *value = unwinder->registers[number];
    return true;
}

bool unwinder_read(struct unwinder *unwinder, u64 runtime_addr, u64 *value);

static inline void unwinder_set_register(struct unwinder *unwinder, u32 number, u64 value)
{
    unwinder->registers[number] = value;
    unwinder->known |= BIT(number);
}

/* Takes a step if the stack has the shape of a signal frame or a 32-bit system call. */
bool unwinder_step_over_kernel_frame(struct unwinder *unwinder, const struct unwind_rule *rule);

/* The result is an address to read from, unless *is_value says that it is the value itself. */
bool unwinder_evaluate(struct unwinder *unwinder, struct expression expression, u64 cfa,
                       u64 *result, bool *is_value);
