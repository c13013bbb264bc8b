/*
 * Recognises the frames between a thread's entry point and the program's own code. If libc was
 * built without frame pointers, every call chain ends in one of them. Such a chain has lost nothing
 * of use, and should not count as truncated.
 */
#pragma once

#include "symbolize/object.h"

/*
 * Whether the offset is in main(), or in the function of libc or libstdc++ that calls main() or a
 * thread's start routine.
 */
bool is_start_up_frame(struct object *object, u64 offset);
