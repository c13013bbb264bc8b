/* What the unwinder needs to know about an architecture. All registers are DWARF numbers. */
#pragma once

#include "base/base.h"

#define REGISTER_COUNT 33
#define NO_REGISTER 0xff

struct arch {
    u16 elf_machine;
    u8 word_size;
    u8 sp, fp, pc;
    u8 link; /* the link register, or NO_REGISTER if a call pushes its return address */
    u8 sampled_count;
    const u8 *sampled; /* the register for each bit of perf's sample_regs_user mask */
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* The architecture for an ELF e_machine, or NULL if it is none of those three. */
const struct arch *arch_of_elf(u16 machine);

/*
 * The architecture of a sampled task, or NULL if we cannot unwind it. `machine` is what uname
 * printed. It is NULL for an unfinished recording, and then the mask of sampled registers decides.
 */
const struct arch *arch_of_task(const char *machine, u64 sampled_mask, bool is_32_bit);
