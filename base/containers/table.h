/*
 * A vector whose items can be found by key. An item's id is its index, and stays valid for good.
 * A zeroed table is empty. Items are never removed.
 *
 * The key is the leading part of the item (or all of it) and is compared as bytes, so it must
 * have no padding. The rest of a new item is zero.
 *
 *     TABLE(struct thread) threads = {0};     // struct thread { i32 tid; u64 samples; }
 *     table_entry(&threads, &tid)->samples++;
 */
#pragma once

#include "base/containers/hash.h"
#include "base/containers/vec.h"

#include <string.h>

/* Open addressing from a hash to ids. The owner keeps the items and compares them. */
struct hash_index {
    struct hash_slot {
        u32 hash;
        u32 id_plus_one; /* 0 in a free slot */
    } * slots;
    size_t mask;     /* the number of slots, less one */
    size_t appended; /* how many of the last items were added without being indexed */
};

#define TABLE(Item)              \
    struct {                     \
        Item *items;             \
        size_t count, capacity;  \
        struct hash_index index; \
    }

#define table_deinit(table) \
    (vec_deinit(table), free((table)->index.slots), (table)->index = (struct hash_index){0})

/* Makes room for `more` items beyond the present ones. */
#define table_reserve(table, more) \
    (vec_reserve(table, more), hash_index_reserve(&(table)->index, (table)->count + (more)))

/* The id of the item with this key, or NO_ID. */
#define table_find(table, ...)                                                             \
    table_find_bytes(&(table)->index, (table)->items, sizeof *(table)->items, __VA_ARGS__, \
                     sizeof *(__VA_ARGS__))

/* The id of the item with this key, which is added if it is new. */
#define table_intern(table, ...)                                                                  \
    (vec_reserve(table, 1),                                                                       \
     table_intern_bytes(&(table)->index, (table)->items, &(table)->count, sizeof *(table)->items, \
                        __VA_ARGS__, sizeof *(__VA_ARGS__)))

/* Likewise, as a pointer that is valid until the next addition. */
#define table_entry(table, ...)                           \
    ({                                                    \
        u32 entry_id_ = table_intern(table, __VA_ARGS__); \
        &(table)->items[entry_id_];                       \
    })

/*
 * Adds an item whose key is known to be new, and leaves it out of the index, which saves much time
 * and memory if nothing is looked up afterwards. Call table_index_appended() before any lookup.
 */
#define table_append(table, ...)      \
    do {                              \
        vec_push(table, __VA_ARGS__); \
        (table)->index.appended++;    \
    } while (0)

/* Likewise adds `more` items, which the caller then fills in. */
#define table_append_unset(table, more) \
    (vec_reserve(table, more), (table)->index.appended += (more), (table)->count += (more))

#define table_index_appended(table, key_size)                                \
    hash_index_add_appended(&(table)->index, (table)->items, (table)->count, \
                            sizeof *(table)->items, key_size)

void hash_index_add_appended(struct hash_index *index, const void *items, size_t count,
                             size_t item_size, size_t key_size);

/*
 * A lookup in a large table waits for memory twice: for the slot, then for the item. With many keys
 * in hand, calling this on each for `step` 0 and then 1 makes those waits overlap.
 */
#define table_prefetch(table, key, step)                                               \
    table_prefetch_bytes(&(table)->index, (table)->items, sizeof *(table)->items, key, \
                         sizeof *(key), step)

void hash_index_grow(struct hash_index *index, size_t count);

/* Makes sure that the index can hold `count` ids. */
static inline void hash_index_reserve(struct hash_index *index, size_t count)
{
    if (unlikely(!index->slots || count * 4 > index->mask * 3))
        hash_index_grow(index, count);
}

/* The first slot at or after `*probe` that has this hash or is free. Start with *probe = hash. */
static inline struct hash_slot *hash_index_probe(const struct hash_index *index, u32 hash,
                                                 size_t *probe)
{
    for (;;) {
        struct hash_slot *slot = &index->slots[(*probe)++ & index->mask];
        if (slot->hash == hash || !slot->id_plus_one)
            return slot;
    }
}

/* The slot that holds the key, or the free one where it belongs. */
static ALWAYS_INLINE struct hash_slot *table_slot(const struct hash_index *index, const u8 *items,
                                                  size_t item_size, const void *key,
                                                  size_t key_size, u32 hash)
{
    for (size_t probe = hash;;) {
        struct hash_slot *slot = hash_index_probe(index, hash, &probe);
        if (!slot->id_plus_one ||
            memcmp(items + (slot->id_plus_one - 1) * item_size, key, key_size) == 0)
            return slot;
    }
}

static ALWAYS_INLINE u32 table_find_bytes(const struct hash_index *index, const void *items,
                                          size_t item_size, const void *key, size_t key_size)
{
    if (!index->slots || !items)
        return NO_ID;
    u32 hash = hash_key(key, key_size);
    return table_slot(index, items, item_size, key, key_size, hash)->id_plus_one - 1;
}

static ALWAYS_INLINE u32 table_intern_bytes(struct hash_index *index, void *items, size_t *count,
                                            size_t item_size, const void *key, size_t key_size)
{
    hash_index_reserve(index, *count + 1);
    u32 hash = hash_key(key, key_size);
    struct hash_slot *slot = table_slot(index, items, item_size, key, key_size, hash);
    if (!slot->id_plus_one) {
        u8 *item = (u8 *)items + (*count)++ * item_size;
        memcpy(item, key, key_size);
        memset(item + key_size, 0, item_size - key_size);
        *slot = (struct hash_slot){hash, (u32)*count};
    }
    return slot->id_plus_one - 1;
}

static ALWAYS_INLINE void table_prefetch_bytes(const struct hash_index *index, const void *items,
                                               size_t item_size, const void *key, size_t key_size,
                                               int step)
{
    if (!index->slots)
        return;
    u32 hash = hash_key(key, key_size);
    size_t probe = hash;
    u32 id_plus_one = step ? hash_index_probe(index, hash, &probe)->id_plus_one : 0;
    __builtin_prefetch(id_plus_one
                           ? (const void *)((const u8 *)items + (id_plus_one - 1) * item_size)
                           : &index->slots[hash & index->mask]);
}
