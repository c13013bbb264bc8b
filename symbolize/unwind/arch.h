/* What the unwinder needs to know of an architecture. Registers go by their DWARF numbers. */
#pragma once

#include "base/base.h"

#define REGISTER_COUNT 33
#define NO_REGISTER 0xff

struct arch {
    u16 elf_machine;
    u8 word_size;
    u8 sp, fp, pc;
    u8 link; /* where a call leaves its return address, or NO_REGISTER if on the stack */
    u8 sampled_count;
    const u8 *sampled; /* the register behind each bit of the kernel's sampling mask */
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* NULL for any other EM_ number. */
const struct arch *arch_of_elf(u16 machine);

/*
 * For a task on a machine that uname calls `machine`; NULL if it cannot be unwound. An unfinished
 * recording does not name its machine, and is known by the registers that perf asked for.
 */
const struct arch *arch_of_task(const char *machine, u64 sampled_mask, bool is_32_bit);
