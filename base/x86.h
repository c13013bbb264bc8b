/* One x86 instruction: its length, where it can lead, and its text. Zydis does the decoding. */
#pragma once

#include "base/branch.h"

#define X86_LONGEST 15
#define X86_TEXT_SIZE 128

enum x86_width { X86_16_BIT = 16, X86_32_BIT = 32, X86_64_BIT = 64 };

struct x86_instruction {
    u8 length;
    enum branch_kind kind; /* KIND_UNKNOWN if it is no branch; a far call is a system call */
    i32 displacement;      /* of a direct branch's target, from the instruction's end */
    bool loads_stack_pointer;
    bool loads_page_tables;
};

/* False in a build without Zydis, where nothing can be decoded. */
bool x86_is_known(void);

/* Both functions return false if the bytes do not begin with a whole instruction. */
bool x86_decode(struct span code, enum x86_width width, struct x86_instruction *instruction);

/* Writes AT&T syntax, as perf and objdump do. `addr` is the address of the instruction. */
bool x86_disassemble(struct span code, enum x86_width width, u64 addr, char text[X86_TEXT_SIZE]);
