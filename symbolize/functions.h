/*
 * Finds where functions begin and end, which a trace decoder needs to tell a tail call from a jump.
 * The boundaries come from the symbol table or, where there is no symbol, from .eh_frame. The
 * lookup never fails; what is not known is left zero.
 */
#pragma once

#include "symbolize/object.h"

/* Describes the code at one offset. */
struct function_part {
    const char *symbol;     /* owned by the object, or NULL */
    u64 identity;           /* shared by a function and its .cold parts; 0 if not known */
    bool is_secondary_part; /* it is a .cold part, or follows a local assembler label */
    bool starts_here;       /* the offset is the first byte of the function, or of that part */
    bool starts_program;
    u64 valid_size;       /* all but the starts_* flags hold for this many bytes */
    u64 canonical_offset; /* represents all offsets that get the same name */
};

/* Thread-safe. */
struct function_part object_function_at(struct object *object, u64 offset, u32 jit_load);
