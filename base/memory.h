/*
 * Allocation that does not fail. When memory runs out, out_of_memory() ends the program, so no
 * caller checks for NULL. Sizes that come from a file are bounded before they reach this module.
 * Everything returned here is released with free().
 */
#pragma once

#include "base/base.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Defined by the program that links this library. */
_Noreturn void out_of_memory(void);

/* Tunes the C library for speed. A program may call it once, before it starts a thread. */
void mem_prepare_heap(void);

/* Returns freed pages to the kernel. It helps when they lie in pieces too small to be reused. */
void mem_release_holes(void);

/*
 * Also returns the top of the heap, which is slow to grow again. It helps before several very large
 * allocations, since those do not use the heap.
 */
void mem_release_all_free(void);

/* The size of the machine's RAM, or of the address space if that is smaller. */
u64 mem_physical_size(void);

__attribute__((returns_nonnull)) void *mem_alloc(size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *mem_zeroed(size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *mem_resize(void *memory, size_t count, size_t item_size);

/* `size` must be a multiple of `alignment`. */
__attribute__((returns_nonnull)) void *mem_aligned(size_t size, size_t alignment);

char *mem_strdup(const char *text);
PRINTF_LIKE(1) char *mem_printf(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *mem_vprintf(const char *format, va_list arguments);

/* These allocate zeroed objects. */
#define NEW(Type) ((Type *)mem_zeroed(1, sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)mem_zeroed(count, sizeof(Type)))

/* For a type that asks for more alignment than malloc() gives. */
#define NEW_ALIGNED_ARRAY(Type, count) \
    ((Type *)memset(mem_aligned((count) * sizeof(Type), _Alignof(Type)), 0, (count) * sizeof(Type)))
