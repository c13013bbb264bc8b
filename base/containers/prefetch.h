/*
 * Hints that bring memory near before it is needed. Any address may be given.
 *
 * Memory that another CPU has read must be taken from it before it can be written, and that can be
 * slower than fetching it from RAM. So a buffer that goes back and forth between threads is asked
 * for some way ahead of the place that is being filled.
 */
#pragma once

#include "base/base.h"

/* For what is read once, and should not push other things out of the cache. */
static ALWAYS_INLINE void prefetch_to_read(const void *base, size_t offset)
{
    __builtin_prefetch((const u8 *)base + offset, 0, 0);
}

static ALWAYS_INLINE void prefetch_to_write(void *base, size_t offset)
{
#ifdef __x86_64__ /* where compilers make it a read, unless they are told which CPU it is for */
    __asm__ volatile("prefetchw (%0,%1)" : : "r"(base), "r"(offset));
#else
    __builtin_prefetch((u8 *)base + offset, 1);
#endif
}
