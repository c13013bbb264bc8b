/*
 * Unwinds a thread that was interrupted in the i386 vdso, when there is no CFI for it: a 64-bit
 * host has no copy of that vdso.
 *
 * The vdso's C functions keep a frame pointer, except in their prologues and epilogues.
 * __kernel_vsyscall has no frame pointer, and pushes up to three registers:
 *
 *     sp -> ebp, edx, ecx, return address
 *
 * qemu's version pushes nothing. Without the code we cannot tell which function the thread is in,
 * so each candidate for the return address is judged by the instruction that precedes it.
 */
#include "symbolize/unwind/unwind.h"

#define WORD_SIZE sizeof(u32)
#define ECX 1
#define EDX 2
#define VSYSCALL_PUSHES 3

/* No function of the vdso has a larger frame. */
#define FRAME_SIZE_LIMIT 512

/* Earlier calls leave return addresses in a frame's unused slots, but hardly a chain this long. */
#define CONVINCING_CHAIN 3

/* The rule for the caller that would return to this address, or NULL if no code is mapped there. */
static const struct unwind_rule *rule_of_caller(const struct unwinder *self, u64 return_addr)
{
    static const struct unwind_rule unknown = {RULE_GIVE_UP, .preceding_call = CALL_UNKNOWN};
    return self->find_rule ? self->find_rule(self->find_rule_context, return_addr) : &unknown;
}

static enum call_kind call_before(const struct unwinder *self, u64 return_addr)
{
    const struct unwind_rule *caller = rule_of_caller(self, return_addr);
    return caller ? caller->preceding_call : CALL_NONE;
}

/* Other code calls the vdso through a pointer. The calls within the vdso are CALL_UNKNOWN. */
static bool may_return_from_vdso(const struct unwinder *self, u64 return_addr)
{
    enum call_kind call = call_before(self, return_addr);
    return return_addr && (call == CALL_INDIRECT || call == CALL_UNKNOWN);
}

static u64 stack_word(const struct unwinder *self, u64 index)
{
    return unwinder_peek(self, self->registers[self->arch->sp], index);
}

/* Returns to the address that lies above `pushed` words. */
static void pop_and_return(struct unwinder *self, u64 pushed)
{
    self->pc = stack_word(self, pushed);
    self->pc_is_return = true;
    self->registers[self->arch->sp] += (pushed + 1) * WORD_SIZE;
}

/* During the system call all three registers are on the stack, and edx still has its value. */
static bool is_in_system_call(const struct unwinder *self)
{
    u64 edx;
    return unwinder_register(self, EDX, &edx) && edx == stack_word(self, 1) &&
           may_return_from_vdso(self, stack_word(self, VSYSCALL_PUSHES));
}

/* Where the frame record is, if ebp may be the frame pointer of a vdso function; otherwise 0. */
static u64 find_frame_record(const struct unwinder *self)
{
    u64 fp;
    bool is_plausible = unwinder_register(self, self->arch->fp, &fp) &&
                        fp - self->registers[self->arch->sp] <= FRAME_SIZE_LIMIT &&
                        may_return_from_vdso(self, unwinder_peek(self, fp, 1));
    return is_plausible ? fp : 0;
}

/*
 * Tries the word above `pushed` others as the return address, and unwinds until the frame record is
 * passed. Returns the number of callers below the record, or 0 if they do not lead to it.
 */
static unsigned count_callers_below(const struct unwinder *self, u64 pushed, u64 record)
{
    struct unwinder trial = *self;
    unwinder_set_rule_finder(&trial, NULL, NULL); /* so that trials do not nest */
    pop_and_return(&trial, pushed);
    unsigned count = 0;
    while (trial.registers[trial.arch->sp] <= record) {
        const struct unwind_rule *rule = rule_of_caller(self, trial.pc);
        if (!rule || rule->preceding_call == CALL_NONE || !unwinder_step(&trial, rule))
            return 0;
        count++;
    }
    return trial.pc == unwinder_peek(self, record, 1) ? count : 0;
}

bool unwinder_step_from_i386_vdso(struct unwinder *self)
{
    if (is_in_system_call(self)) {
        unwinder_set_register(self, self->arch->fp, stack_word(self, 0));
        unwinder_set_register(self, ECX, stack_word(self, 2));
        pop_and_return(self, VSYSCALL_PUSHES);
        return true;
    }
    /* Elsewhere in __kernel_vsyscall, and in a prologue or an epilogue, ebp is some caller's. */
    u64 record = find_frame_record(self);
    for (u64 pushed = 0; pushed < VSYSCALL_PUSHES; pushed++) {
        if (call_before(self, stack_word(self, pushed)) != CALL_INDIRECT)
            continue;
        unsigned callers = record ? count_callers_below(self, pushed, record) : CONVINCING_CHAIN;
        if (callers >= CONVINCING_CHAIN) {
            pop_and_return(self, pushed);
            return true;
        }
        if (callers) /* this word and the frame pointer both fit, so either could be wrong */
            return false;
    }
    return record && unwinder_follow_frame_pointer(self);
}
