/*
 * Unwinds through the frame that the kernel pushes for a signal handler, when the trampoline has no
 * CFI. arm64's and musl's trampolines have none, and a 64-bit host has no copy of the 32-bit vdso.
 * The layout is part of the kernel's ABI. To tell such a frame from any other, we check fields
 * whose values are fixed or are stored twice.
 */
#include "symbolize/unwind/unwind.h"

#define NONE NO_REGISTER

#define X86_64_CONTEXT_OFFSET 40
#define X86_64_CODE_SEGMENT 0x33
#define I386_CONTEXT_OFFSET 20
#define ARM64_CONTEXT_OFFSET 312
#define ARM64_FRAME_RECORD_SIZE 16

/* The register in each word of a struct sigcontext. On arm64 they are in DWARF order. */
static const u8 x86_64_context[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
static const u8 i386_context[] = {NONE, NONE, NONE, NONE, 7, 6, 5, 4, 3, 2, 1, 0, NONE, NONE, 8};

enum { X86_64_SP_WORD = 15, X86_64_SEGMENTS_WORD = 18, I386_SP_WORD = 7, I386_SP_AGAIN_WORD = 17 };

static bool restore(struct unwinder *self, u64 context, const u8 *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        u8 number = numbers ? numbers[i] : i;
        if (number != NONE)
            unwinder_set_register(self, number, unwinder_peek(self, context, i));
    }
    self->pc = self->registers[self->arch->pc];
    self->pc_is_return = self->sp_is_inexact = false;
    return true;
}

static bool leave_x86_64_signal(struct unwinder *self, u64 sp)
{
    u64 context = sp + X86_64_CONTEXT_OFFSET;
    /* The context ends with a pointer to the vector registers, which the kernel put just above. */
    u64 vectors = unwinder_peek(self, context, X86_64_SEGMENTS_WORD + 5);
    return (u16)unwinder_peek(self, context, X86_64_SEGMENTS_WORD) == X86_64_CODE_SEGMENT &&
           vectors - context < KIB && unwinder_peek(self, context, X86_64_SP_WORD) &&
           restore(self, context, x86_64_context, ARRAY_SIZE(x86_64_context));
}

/*
 * The handler's first argument is the signal number. The sigcontext follows it directly, or with
 * SA_SIGINFO the third argument points to a ucontext.
 */
static bool leave_i386_signal(struct unwinder *self, u64 sp)
{
    u64 places[] = {sp + sizeof(u32), unwinder_peek(self, sp, 2) + I386_CONTEXT_OFFSET};
    for (size_t i = 0; i < ARRAY_SIZE(places) && unwinder_peek(self, sp, 0) - 1 < 64; i++) {
        u64 saved_sp = unwinder_peek(self, places[i], I386_SP_WORD);
        if (saved_sp > sp && saved_sp == unwinder_peek(self, places[i], I386_SP_AGAIN_WORD))
            return restore(self, places[i], i386_context, ARRAY_SIZE(i386_context));
    }
    return false;
}

/* The kernel puts a frame record just below the interrupted stack pointer. */
static bool leave_arm64_signal(struct unwinder *self, u64 sp)
{
    const struct arch *arch = self->arch;
    u64 context = sp + ARM64_CONTEXT_OFFSET, fp;
    u64 record = round_down(unwinder_peek(self, context, arch->sp), ARM64_FRAME_RECORD_SIZE) -
                 ARM64_FRAME_RECORD_SIZE;
    return unwinder_register(self, arch->fp, &fp) && fp == record && fp > context + 4 * KIB &&
           restore(self, context, NULL, REGISTER_COUNT);
}

bool unwinder_step_over_signal_frame(struct unwinder *self)
{
    const struct arch *arch = self->arch;
    u64 sp = self->registers[arch->sp];
    return arch == &arch_x86_64 ? leave_x86_64_signal(self, sp)
           : arch == &arch_i386 ? leave_i386_signal(self, sp)
                                : leave_arm64_signal(self, sp);
}
