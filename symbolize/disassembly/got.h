/*
 * Names the functions that x86-64 code calls through its GOT, as rustc's and `gcc -fno-plt`'s code
 * does. Nothing fails: a slot that cannot be read has no function.
 */
#pragma once

#include "symbolize/elf/elf_file.h"

struct got_slot {
    u64 elf_vaddr;
    const char *symbol; /* of a function that the dynamic linker looks up; the file owns it */
    u64 function_vaddr; /* otherwise, of a function in the file itself; or 0 */
};

struct got {
    TABLE(struct got_slot) slots;
};

/* Reads the slots of a file. The caller must hold the lock of the file's object. */
void got_init(struct got *got, const struct elf_file *file);
void got_deinit(struct got *got);

/* Whether an instruction is `call *N(%rip)` or `jmp *N(%rip)`. Sets the address that it reads. */
bool x86_branches_through_memory(struct span instruction, u64 addr, u64 *slot_addr);

/* Returns NULL if the address is not that of a slot. A variable could hold any function. */
const struct got_slot *got_find(const struct got *got, u64 elf_vaddr);
