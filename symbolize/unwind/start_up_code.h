/*
 * Recognises the frames that stand between a thread's entry and the program's own code. Where libc
 * is built without frame pointers, every call chain ends in one of them, and lacks nothing of use.
 */
#pragma once

#include "symbolize/object.h"

/* Whether the offset is in main(), or in what libc or libstdc++ calls main() or a thread from. */
bool is_start_up_frame(struct object *object, u64 offset);
