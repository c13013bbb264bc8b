/*
 * Byte strings of any length, each stored once and known by a small id. Ids count from 0 in order
 * of arrival. The stored bytes never move, are aligned as a u64 and have a NUL after them. A zeroed
 * interner is empty.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/table.h"

struct interner {
    VEC(struct span) entries;
    struct hash_index index;
    struct arena arena;
};

void interner_deinit(struct interner *interner);

u32 intern_bytes(struct interner *interner, const void *bytes, size_t size);

static inline u32 intern(struct interner *interner, const char *text)
{
    return intern_bytes(interner, text, strlen(text));
}

static inline const char *interned(const struct interner *interner, u32 id)
{
    return (const char *)interner->entries.items[id].bytes;
}
