/* Many small allocations that never move and are released together. A zeroed arena is empty. */
#pragma once

#include "base/base.h"

struct arena {
    struct arena_block *newest;
    size_t used, capacity; /* of the newest block */
};

void arena_deinit(struct arena *arena);

/* Zeroed, and aligned for integers and pointers. */
void *arena_alloc(struct arena *arena, size_t size);

/* A copy with a NUL after it. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
