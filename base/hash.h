/* Hashing, by xxHash, which is inlined so that a key of constant size costs next to nothing. */
#pragma once

#include "base/base.h"

#include <string.h>

#ifndef __clang_analyzer__ /* which would spend its time on xxHash, in every file */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

static ALWAYS_INLINE u32 hash_bytes(const void *bytes, size_t size)
{
    /* xxHash would read two words that overlap, and so wait until a new key has reached memory. */
    if (__builtin_constant_p(size) && size == sizeof(u64) + sizeof(u32)) {
        u64 first;
        u32 last;
        memcpy(&first, bytes, sizeof first);
        memcpy(&last, (const u8 *)bytes + sizeof first, sizeof last);
        return (u32)XXH3_64bits((u64[]){first, last}, 2 * sizeof(u64));
    }
    return (u32)XXH3_64bits(bytes, size);
}
