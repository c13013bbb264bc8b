/*
 * Decodes single instructions from an object's code. Both calls may take the object's lock. Neither
 * fails: code that is missing or cannot be decoded gives an empty result.
 */
#pragma once

#include "base/x86.h"
#include "symbolize/naming.h"

/* Supports x86 and arm64. Returns KIND_UNKNOWN if the code is missing or is not a branch. */
enum branch_kind object_branch_kind(struct object *object, u64 offset);

/*
 * Returns the length of the instruction at an address that has been named, or 0 if that is not
 * known. On x86 `text` receives the disassembly; elsewhere it is left empty.
 */
u32 object_instruction(struct object *object, const struct address_lookup *lookup,
                       char text[X86_TEXT_SIZE]);
