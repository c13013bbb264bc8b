/*
 * An unwind rule says how to get from a frame to its caller's. Rules are immutable, and are shared
 * between threads.
 */
#pragma once

#include "base/base.h"
#include "base/cause.h"
#include "symbolize/unwind/call_site.h"

/* One operation of a DWARF expression. */
struct operation {
    u8 code;
    u64 operand, second_operand;
};

struct expression {
    const struct operation *operations;
    size_t count;
};

/* Where the caller's value of a register is: at `cfa_offset`, unless there is an expression. */
struct saved_register {
    u32 number;
    i32 cfa_offset;               /* the address of the value, relative to the CFA */
    struct expression expression; /* computes the address, or the value itself */
};

enum rule_kind {
    RULE_CFI,
    RULE_PLT_STUB,      /* a PLT stub without CFI: nothing has been pushed since the call */
    RULE_CLONE,         /* likewise in clone(), except that the new thread has no caller */
    RULE_FRAME_POINTER, /* the fallback for code without CFI */
    RULE_OUTERMOST,
    RULE_GIVE_UP,
};

struct unwind_rule {
    enum rule_kind kind;
    enum cause cause; /* what to report if the rule is to give up, or if it fails */
    u16 elf_machine;  /* the architecture that the rule is for, or 0 for any */
    bool is_entry;    /* the code is at the ELF entry point, so it may have no caller */
    bool in_vdso, in_cpython;
    bool is_generated;             /* the code was generated at run time, and has no CFI */
    enum call_kind preceding_call; /* on i386 only: the call that ends just after the address */

    bool is_signal_frame; /* the caller was interrupted, so its address is not a return address */
    bool return_is_saved; /* otherwise it is still in its register */
    u8 return_register;
    u8 cfa_register;
    i64 cfa_offset;
    struct expression cfa_expression; /* if not empty, replaces the register and the offset */
    size_t saved_count;
    const struct saved_register *saved;
};
