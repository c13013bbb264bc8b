/* What kind of branch an instruction is, from the object's own code. */
#pragma once

#include "base/branch.h"
#include "symbolize/object.h"

/* For x86 and arm64. Unknown if the code cannot be had, or is no branch. Takes the object's lock.
 */
enum branch_kind object_branch_kind(struct object *object, u64 offset);

/* False in a build without Zydis. */
bool instructions_know_x86(void);
