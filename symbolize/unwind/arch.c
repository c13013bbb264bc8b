#include "symbolize/unwind/arch.h"

#include "base/text.h"

#include <elf.h>

#define NONE NO_REGISTER

#define X86_64_MASK 0xff0fff
#define I386_MASK 0xffff
#define ARM64_MASK 0x1ffffffff
#define ARM64_LINK_MASK BIT(30)

/* The kernel's order: ax bx cx dx si di bp sp ip, flags and six segment registers, r8 to r15. */
static const u8 x86_64_sampled[] = {
    0,    3,    2,    1,    4, 5, 6,  7,  16, NONE, NONE, NONE,
    NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,   14,   15,
};
static const u8 i386_sampled[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};

/* x0 to x30, sp, pc. */
static const u8 arm64_sampled[] = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
};

#define SAMPLED(table) .sampled_count = ARRAY_SIZE(table), .sampled = (table)

const struct arch arch_x86_64 = {
    EM_X86_64, 8, .sp = 7, .fp = 6, .pc = 16, .link = NONE, SAMPLED(x86_64_sampled)};
const struct arch arch_i386 = {
    EM_386, 4, .sp = 4, .fp = 5, .pc = 8, .link = NONE, SAMPLED(i386_sampled)};
const struct arch arch_arm64 = {
    EM_AARCH64, 8, .sp = 31, .fp = 29, .pc = 32, .link = 30, SAMPLED(arm64_sampled)};

const struct arch *arch_of_elf(u16 machine)
{
    return machine == EM_X86_64    ? &arch_x86_64
           : machine == EM_386     ? &arch_i386
           : machine == EM_AARCH64 ? &arch_arm64
                                   : NULL;
}

const struct arch *arch_of_task(const char *machine, u64 sampled_mask, bool is_32_bit)
{
    bool x86 =
        machine ? text_equal(machine, "x86_64") || (machine[0] == 'i' && text_ends(machine, "86"))
                : (u32)sampled_mask == X86_64_MASK || sampled_mask == I386_MASK;
    bool arm64 = machine
                     ? text_equal(machine, "aarch64") || text_equal(machine, "arm64")
                     : (sampled_mask & ARM64_MASK) == ARM64_MASK || sampled_mask == ARM64_LINK_MASK;
    if (x86)
        return is_32_bit ? &arch_i386 : &arch_x86_64;
    return arm64 && !is_32_bit ? &arch_arm64 : NULL;
}
