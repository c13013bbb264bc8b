/* How to get from a frame to its caller's. Rules are immutable, and shared between threads. */
#pragma once

#include "base/base.h"
#include "base/cause.h"
#include "symbolize/unwind/call_site.h"

/* A step of a DWARF expression. */
struct operation {
    u8 code;
    u64 operand, second_operand;
};

struct expression {
    const struct operation *operations;
    size_t count;
};

/* Where the caller's value of a register is. */
struct saved_register {
    u32 number;
    i32 cfa_offset;               /* in memory at this distance from the CFA... */
    struct expression expression; /* ...unless there is an expression for it */
};

enum rule_kind {
    RULE_CFI,
    RULE_STUB,          /* nothing has been pushed since the call */
    RULE_FRAME_POINTER, /* for want of anything better */
    RULE_OUTERMOST,
    RULE_GIVE_UP,
};

struct unwind_rule {
    enum rule_kind kind;
    enum cause cause; /* why to give up; or why, should the frame pointer fail */
    u16 elf_machine;  /* that the rest is for, or 0 for any */
    bool is_entry;    /* the code is where a program starts, so it may have no caller */
    bool in_vdso;
    enum call_kind preceding_call; /* on i386 only: the call that ends just after the address */

    bool is_signal_frame; /* the caller was interrupted, so its address is not a return address */
    bool return_is_saved; /* otherwise it is still in its register */
    u8 return_register;
    u8 cfa_register;
    i64 cfa_offset;
    struct expression cfa_expression; /* used instead of those two, if there is one */
    size_t saved_count;
    const struct saved_register *saved;
};
