#include "base/containers/table.h"

void hash_index_grow(struct hash_index *index, size_t count)
{
    if (count >= NO_ID / 2)
        out_of_memory();
    size_t size = 16;
    while (count * 4 > (size - 1) * 3)
        size *= 2;

    struct hash_index grown = {NEW_ARRAY(struct hash_slot, size), size - 1, index->appended};
    for (size_t i = 0; index->slots && i <= index->mask; i++) {
        if (!index->slots[i].id_plus_one)
            continue;
        size_t probe = index->slots[i].hash;
        while (grown.slots[probe & grown.mask].id_plus_one)
            probe++;
        grown.slots[probe & grown.mask] = index->slots[i];
    }
    free(index->slots);
    *index = grown;
}

void hash_index_add_appended(struct hash_index *index, const void *items, size_t count,
                             size_t item_size, size_t key_size)
{
    hash_index_reserve(index, count);
    for (; index->appended; index->appended--) {
        size_t id = count - index->appended;
        const u8 *key = (const u8 *)items + id * item_size;
        u32 hash = hash_key(key, key_size);
        *table_slot(index, items, item_size, key, key_size, hash) =
            (struct hash_slot){hash, (u32)id + 1};
    }
}
