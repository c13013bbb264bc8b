#include "base/containers/interner.h"

void interner_deinit(struct interner *interner)
{
    vec_deinit(&interner->entries);
    free(interner->index.slots);
    arena_deinit(&interner->arena);
    *interner = (struct interner){0};
}

u32 intern_bytes(struct interner *interner, const void *bytes, size_t size)
{
    hash_index_reserve(&interner->index, interner->entries.count + 1);
    u32 hash = hash_bytes(bytes, size);
    for (size_t probe = hash;;) {
        struct hash_slot *slot = hash_index_probe(&interner->index, hash, &probe);
        if (!slot->id_plus_one) {
            const u8 *copy = arena_copy(&interner->arena, bytes, size);
            vec_push(&interner->entries, {copy, size});
            *slot = (struct hash_slot){hash, (u32)interner->entries.count};
            return slot->id_plus_one - 1;
        }
        struct span entry = interner->entries.items[slot->id_plus_one - 1];
        if (entry.size == size && (!size || memcmp(entry.bytes, bytes, size) == 0))
            return slot->id_plus_one - 1;
    }
}
