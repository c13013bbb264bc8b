#include "base/containers/arena.h"

#include "base/memory.h"

#include <string.h>

/* Blocks start small because a recording can have an arena for each of thousands of objects. */
#define SMALLEST_BLOCK 512
#define LARGEST_BLOCK MIB

struct arena_block {
    struct arena_block *older;
    _Alignas(u64) u8 bytes[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = round_up(size, sizeof(u64));
    if (!arena->newest || size > arena->capacity - arena->used) {
        size_t usual = MIN(MAX(arena->capacity * 2, SMALLEST_BLOCK), LARGEST_BLOCK);
        size_t capacity = MAX(usual, size);
        struct arena_block *block = mem_zeroed(1, sizeof *block + capacity);
        block->older = arena->newest;
        *arena = (struct arena){.newest = block, .capacity = capacity};
    }
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vprintf(format, arguments);
    va_end(arguments);
    char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}
