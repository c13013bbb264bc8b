/* Hashing, by xxHash. It is compiled in, so that keys of a constant size cost a few instructions.
 */
#pragma once

#include "base/base.h"

#ifndef __clang_analyzer__ /* which would spend its time on xxHash, in every file */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

static ALWAYS_INLINE u32 hash_bytes(const void *bytes, size_t size)
{
    return (u32)XXH3_64bits(bytes, size);
}
