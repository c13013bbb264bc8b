/*
 * Walks a copy of a user stack. The caller finds the rule for each frame's address:
 *
 *     if (unwinder_init(&unwinder, ...))
 *         do
 *             rule = rule_at(unwinder.pc - unwinder.pc_is_return);
 *         while (unwinder_step(&unwinder, rule));
 *
 * Every walk ends, because only a few steps are allowed that do not move up the stack.
 */
#pragma once

#include "symbolize/unwind/arch.h"
#include "symbolize/unwind/rule.h"

struct stack_copy {
    struct span bytes; /* from the stack pointer up */
    bool is_partial;   /* the real stack is longer than the copy */
};

/* The rule for the call that would return to an address, or NULL if nothing is mapped there. */
typedef const struct unwind_rule *find_rule_fn(void *context, u64 return_addr);

struct unwinder {
    u64 pc;
    bool pc_is_return;
    enum cause cause; /* after the last step: why the stack is cut, or CAUSE_NONE if it is whole */

    const struct arch *arch;
    struct stack_copy stack;
    u64 stack_start;
    find_rule_fn *find_rule;
    void *find_rule_context;
    u64 registers[REGISTER_COUNT];
    u64 known;              /* a bit for each register whose value is known */
    bool sp_is_inexact;     /* it was derived from an arm64 frame pointer */
    bool callee_in_cpython; /* the last step was out of the Python interpreter */
    bool read_past_copy;    /* a read went beyond the copy */
    bool left_copied_stack; /* a signal frame has led to a stack that was not copied */
    unsigned stalled_steps; /* those that did not move up the stack */
};

/* `values` has a word for each bit of `mask`. False if the pc or the stack pointer is missing. */
bool unwinder_init(struct unwinder *unwinder, const struct arch *arch, u64 mask, const u64 *values,
                   struct stack_copy stack);

/* Lets the unwinder check its guesses at a return address, which it makes in the i386 vdso. */
void unwinder_set_rule_finder(struct unwinder *unwinder, find_rule_fn *find_rule, void *context);

/* Moves to the caller. False if there is none, or it cannot be found. */
bool unwinder_step(struct unwinder *unwinder, const struct unwind_rule *rule);

/* The rest is private to the files of this folder. */

/* These two return false for a register whose value is unknown, or memory outside the copy. */
static inline bool unwinder_register(const struct unwinder *unwinder, u64 number, u64 *value)
{
    if (number >= REGISTER_COUNT || !(unwinder->known & BIT(number)))
        return false;
    *value = unwinder->registers[number];
    return true;
}

bool unwinder_read(struct unwinder *unwinder, u64 runtime_addr, u64 *value);

/* Word number `index` from `base`, or 0 outside the copy. Use it to test a guess. */
u64 unwinder_peek(const struct unwinder *unwinder, u64 base, u64 index);

static inline void unwinder_set_register(struct unwinder *unwinder, u32 number, u64 value)
{
    unwinder->registers[number] = value;
    unwinder->known |= BIT(number);
}

/* Each of these moves to the caller, or returns false if the stack does not have its shape. */
bool unwinder_follow_frame_pointer(struct unwinder *unwinder);
bool unwinder_step_over_signal_frame(struct unwinder *unwinder);
bool unwinder_step_from_i386_vdso(struct unwinder *unwinder);

/*
 * Evaluates a DWARF expression. The result is the address of the value, or the value itself if
 * *is_value is set. Returns false if the expression is invalid or needs something unknown.
 */
bool unwinder_evaluate(struct unwinder *unwinder, struct expression expression, u64 cfa,
                       u64 *result, bool *is_value);
