/* What an instruction is, from the object's own code. Both calls take the object's lock. */
#pragma once

#include "base/x86.h"
#include "symbolize/naming.h"

/* For x86 and arm64. Unknown if the code cannot be had, or is no branch. */
enum branch_kind object_branch_kind(struct object *object, u64 offset);

/* Returns the length of the instruction at a named place, or 0. The text is empty but for x86. */
u32 object_instruction(struct object *object, const struct place *place, char text[X86_TEXT_SIZE]);
