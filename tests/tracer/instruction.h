/* What tracing needs to know of an x86 instruction. */
#pragma once

#include "base/base.h"

/* tests/support/pt_log.py names these in the same order. */
enum instruction_kind {
    PLAIN,
    REPEATED,
    CONDITIONAL,
    JUMP,
    INDIRECT_JUMP,
    CALL,
    INDIRECT_CALL,
    CALL_TO_NEXT, /* which only finds its own address */
    RETURN,
    SYSTEM_CALL,
    SOFTWARE_INTERRUPT, /* int 0x80 */
};

struct instruction {
    u64 address;
    u64 target; /* of a direct branch */
    u8 length, bits, kind;
};

/* False if the bytes are no instruction. Far branches and breakpoints are fatal. */
bool instruction_decode(struct instruction *into, u64 address, struct span code, unsigned bits);

static inline u64 instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->length;
}

static inline bool instruction_enters_kernel(const struct instruction *instruction)
{
    return instruction->kind == SYSTEM_CALL || instruction->kind == SOFTWARE_INTERRUPT;
}

bool instruction_can_lead_to(const struct instruction *instruction, u64 address);
