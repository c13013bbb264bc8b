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
    return (u32)XXH3_64bits(bytes, size);
}

/* For a key that may only just have been written. It need not give what hash_bytes() does. */
static ALWAYS_INLINE u32 hash_key(const void *key, size_t size)
{
    if (size != sizeof(u64) + sizeof(u32))
        return hash_bytes(key, size);

    /* xxHash would read two words that overlap, and so wait until the key has reached memory. */
    u64 first;
    u32 last;
    memcpy(&first, key, sizeof first);
    memcpy(&last, (const u8 *)key + sizeof first, sizeof last);
    return hash_bytes((u64[]){first, last}, 2 * sizeof(u64));
}
