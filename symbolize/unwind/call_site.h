/*
 * Looks backwards from a return address for the call instruction that pushed it, on x86 and arm64.
 * Only the last few bytes are read, so this needs neither symbols nor a disassembler.
 */
#pragma once

#include "symbolize/elf/elf_file.h"

struct call_site {
    enum call_kind {
        CALL_UNKNOWN, /* the code is missing, or is for another architecture */
        CALL_NONE,    /* no call ends at the address, so it is no return address */
        CALL_DIRECT,
        CALL_INDIRECT,
    } kind;
    u64 target; /* of a direct call, as an ELF address */
};

struct call_site call_site_before(const struct elf_file *file, u64 return_vaddr);

/* The code from an ELF address to the end of its executable segment; empty if it is in none. */
struct span elf_code_at(const struct elf_file *file, u64 elf_vaddr);

static inline bool elf_is_x86(const struct elf_file *file)
{
    return file->header.e_machine == EM_X86_64 || file->header.e_machine == EM_386;
}
