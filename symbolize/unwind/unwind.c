#include "symbolize/unwind/unwind.h"

#include "base/cursor.h"

/* Signal frames and leaf functions need not move the stack pointer up. */
#define STALLED_STEP_LIMIT 32

/* A signal frame is smaller than this. The largest vector registers need about a quarter of it. */
#define SIGNAL_FRAME_LIMIT (64 * KIB)

/*
 * A frame pointer this far above the stack pointer is junk. It is not read, so that the user is not
 * told to record a longer copy of the stack.
 */
#define FRAME_LIMIT MIB

#define X86_64_RAX 0 /* its number in DWARF */

bool unwinder_init(struct unwinder *self, const struct arch *arch, u64 mask, const u64 *values,
                   struct stack_copy stack)
{
    self->arch = arch;
    self->stack = stack;
    self->find_rule = NULL;
    self->known = self->stalled_steps = 0;
    self->pc_is_return = self->sp_is_inexact = self->read_past_copy = self->left_copied_stack =
        false;
    self->callee_in_cpython = false;
    self->cause = CAUSE_NONE;
    for (unsigned bit = 0; bit < arch->sampled_count; bit++) {
        if (!(mask & BIT(bit)))
            continue;
        u64 value = *values++;
        u8 number = arch->sampled[bit];
        if (number != NO_REGISTER) {
            self->registers[number] = arch->word_size == sizeof(u32) ? (u32)value : value;
            self->known |= BIT(number);
        }
    }
    return unwinder_register(self, arch->pc, &self->pc) &&
           unwinder_register(self, arch->sp, &self->stack_start);
}

void unwinder_set_rule_finder(struct unwinder *self, find_rule_fn *find_rule, void *context)
{
    self->find_rule = find_rule;
    self->find_rule_context = context;
}

static inline bool read_word(const struct unwinder *self, u64 runtime_addr, u64 *value)
{
    struct cursor bytes = cursor_over(self->stack.bytes, HOST_IS_BIG_ENDIAN);
    cursor_skip(&bytes, runtime_addr - self->stack_start);
    u64 word = self->arch->word_size == sizeof(u32) ? cursor_u32(&bytes) : cursor_u64(&bytes);
    if (unlikely(bytes.overrun))
        return false;
    *value = word;
    return true;
}

bool unwinder_read(struct unwinder *self, u64 runtime_addr, u64 *value)
{
    if (read_word(self, runtime_addr, value))
        return true;
    self->read_past_copy |= runtime_addr >= self->stack_start;
    return false;
}

u64 unwinder_peek(const struct unwinder *self, u64 base, u64 index)
{
    u64 value = 0;
    read_word(self, base + index * self->arch->word_size, &value);
    return value;
}

static bool find_cfa(struct unwinder *self, const struct unwind_rule *rule, u64 *cfa)
{
    bool is_value;
    if (unlikely(rule->cfa_expression.count))
        return unwinder_evaluate(self, rule->cfa_expression, 0, cfa, &is_value);

    /*
     * After following an arm64 frame pointer we do not know sp, because a frame record can be
     * anywhere in its frame. The CFI says where this function's record is, which gives the CFA.
     */
    for (size_t i = 0; unlikely(self->sp_is_inexact) && i < rule->saved_count; i++) {
        const struct saved_register *saved = &rule->saved[i];
        if (saved->number == self->arch->fp && unwinder_register(self, saved->number, cfa)) {
            *cfa -= saved->cfa_offset;
            return true;
        }
    }
    if (!unwinder_register(self, rule->cfa_register, cfa) ||
        (self->sp_is_inexact && rule->cfa_register == self->arch->sp))
        return false;
    *cfa += rule->cfa_offset;
    return true;
}

static bool recover(struct unwinder *self, const struct saved_register *saved, u64 cfa, u64 *value)
{
    u64 addr = cfa + saved->cfa_offset;
    bool is_value = false;
    if (unlikely(saved->expression.count) &&
        !unwinder_evaluate(self, saved->expression, cfa, &addr, &is_value))
        return false;
    if (is_value) {
        *value = addr;
        return true;
    }
    /* A slot below sp has been popped by an epilogue, which CFI seldom records. */
    if (addr < self->stack_start && saved->number != self->arch->pc)
        return unwinder_register(self, saved->number, value);
    return unwinder_read(self, addr, value);
}

static bool step_by_cfi(struct unwinder *self, const struct unwind_rule *rule)
{
    u64 cfa, values[REGISTER_COUNT], recovered = 0;
    if (!find_cfa(self, rule, &cfa))
        return false;
    for (size_t i = 0; i < rule->saved_count; i++) {
        if (recover(self, &rule->saved[i], cfa, &values[i]))
            recovered |= BIT(i);
    }

    unwinder_set_register(self, self->arch->sp, cfa);
    self->sp_is_inexact = false;
    for (size_t i = 0; i < rule->saved_count; i++) {
        if (recovered & BIT(i))
            unwinder_set_register(self, rule->saved[i].number, values[i]);
        else
            self->known &= ~BIT(rule->saved[i].number);
    }
    /* Once a function has made a call, its link register no longer holds its own return address. */
    if (!rule->return_is_saved && self->pc_is_return)
        return false;
    self->pc_is_return = !rule->is_signal_frame;
    return unwinder_register(self, rule->return_register, &self->pc);
}

static bool step_from_stub(struct unwinder *self)
{
    const struct arch *arch = self->arch;
    self->pc_is_return = true;
    if (arch->link != NO_REGISTER)
        return unwinder_register(self, arch->link, &self->pc);
    u64 sp = self->registers[arch->sp];
    unwinder_set_register(self, arch->sp, sp + arch->word_size);
    return unwinder_read(self, sp, &self->pc);
}

bool unwinder_follow_frame_pointer(struct unwinder *self)
{
    const struct arch *arch = self->arch;
    u64 fp, callers_fp;
    if (!unwinder_register(self, arch->fp, &fp) || fp - self->registers[arch->sp] > FRAME_LIMIT ||
        !unwinder_read(self, fp, &callers_fp) ||
        !unwinder_read(self, fp + arch->word_size, &self->pc))
        return false;
    unwinder_set_register(self, arch->fp, callers_fp);
    unwinder_set_register(self, arch->sp, fp + 2 * (u64)arch->word_size);
    self->sp_is_inexact = arch->link != NO_REGISTER;
    self->pc_is_return = true;
    return true;
}

/*
 * With -X perf, CPython calls its interpreter through a generated trampoline for each Python
 * function. In 3.12 and some releases of 3.13, the one for x86-64 keeps no frame pointer:
 *
 *     sub $8, %rsp; call *%rcx; add $8, %rsp; ret
 *
 * The perf map that would identify it may not be complete yet. So we know it as generated code that
 * CPython called, that calls CPython, and whose frame pointer is not that of such a small frame.
 */
static bool step_over_python_trampoline(struct unwinder *self, const struct unwind_rule *rule)
{
    const struct arch *arch = self->arch;
    u64 sp = self->registers[arch->sp], fp, return_addr;
    if (!rule->is_generated || !self->callee_in_cpython || arch != &arch_x86_64 ||
        !self->find_rule || (unwinder_register(self, arch->fp, &fp) && fp == sp) ||
        !unwinder_read(self, sp + arch->word_size, &return_addr))
        return false;
    const struct unwind_rule *caller = self->find_rule(self->find_rule_context, return_addr);
    if (!caller || !caller->in_cpython)
        return false;
    self->pc = return_addr;
    unwinder_set_register(self, arch->sp, sp + 2 * (u64)arch->word_size);
    return true;
}

static bool step_without_cfi(struct unwinder *self, const struct unwind_rule *rule)
{
    const struct arch *arch = self->arch;
    if (self->pc_is_return &&
        (step_over_python_trampoline(self, rule) || unwinder_step_over_signal_frame(self)))
        return true;
    if (!self->pc_is_return && arch == &arch_i386 && rule->in_vdso)
        return unwinder_step_from_i386_vdso(self);
    /*
     * The ABIs mark the outermost frame by a frame pointer of 0. In code without frame pointers any
     * frame may look like that, so we believe it only where the outermost frame is to be expected.
     */
    u64 fp;
    if (unwinder_register(self, arch->fp, &fp) && !fp &&
        (rule->is_entry || (arch == &arch_i386 && self->pc_is_return))) {
        self->pc = 0;
        return true;
    }
    return unwinder_follow_frame_pointer(self);
}

static bool stop(struct unwinder *self, enum cause cause)
{
    self->cause = cause;
    return false;
}

/* The kernel stops copying at the size that perf asked for, or at a page that is not in memory. */
static enum cause cause_of_short_copy(const struct unwinder *self)
{
    return self->stack.is_partial ? CAUSE_STACK_COPY : CAUSE_ABSENT_STACK_PAGE;
}

/*
 * The kernel puts a signal frame just below the interrupted stack pointer. A long distance means
 * that the handler runs on an alternate stack.
 */
static bool has_changed_stacks(const struct unwinder *self, u64 old_sp)
{
    return !self->pc_is_return && self->registers[self->arch->sp] - old_sp > SIGNAL_FRAME_LIMIT;
}

/* The system call clone returns 0 in the new thread. */
static bool is_new_thread(const struct unwinder *self)
{
    u64 result;
    return unwinder_register(self, X86_64_RAX, &result) && !result;
}

bool unwinder_step(struct unwinder *self, const struct unwind_rule *rule)
{
    const struct arch *arch = self->arch;
    if (rule->elf_machine && rule->elf_machine != arch->elf_machine)
        return stop(self, CAUSE_UNWIND_ARCHITECTURE);
    if (rule->kind == RULE_OUTERMOST || rule->kind == RULE_GIVE_UP)
        return stop(self, rule->kind == RULE_GIVE_UP ? rule->cause : CAUSE_NONE);

    if (rule->kind == RULE_CLONE && is_new_thread(self))
        return stop(self, CAUSE_NONE);

    u64 sp = self->registers[arch->sp];
    bool is_stub = rule->kind == RULE_PLT_STUB || rule->kind == RULE_CLONE;
    bool stepped = rule->kind == RULE_CFI ? step_by_cfi(self, rule)
                   : is_stub              ? step_from_stub(self)
                                          : step_without_cfi(self, rule);
    if (!stepped && self->left_copied_stack)
        return stop(self, CAUSE_SIGNAL_STACK);
    if (!stepped && !self->stack.bytes.size)
        return stop(self, CAUSE_NO_STACK_COPY);
    if (!stepped)
        return stop(self, self->read_past_copy ? cause_of_short_copy(self) : rule->cause);
    if (!self->pc)
        return stop(self, rule->kind == RULE_CFI || rule->is_entry || arch == &arch_i386
                              ? CAUSE_NONE
                              : rule->cause);

    self->callee_in_cpython = rule->in_cpython;
    self->left_copied_stack |= has_changed_stacks(self, sp);
    u64 new_sp = self->registers[arch->sp];
    bool moved_up = new_sp > sp && new_sp - self->stack_start <= self->stack.bytes.size &&
                    new_sp - sp >= arch->word_size;
    if (!moved_up && ++self->stalled_steps > STALLED_STEP_LIMIT)
        return stop(self,
                    rule->cause == CAUSE_OUTSIDE_UNWIND_INFO ? rule->cause : CAUSE_NO_UNWIND_INFO);
    unwinder_set_register(self, arch->pc, self->pc);
    return true;
}
