#include "parser/perf_script/line_cache.h"

/* Generated code and broken call chains can have a new address in every sample. */
#define SIZE_LIMIT (32 * MIB)

void line_cache_deinit(struct line_cache *cache)
{
    vec_deinit(&cache->lines);
    free(cache->index.slots);
    arena_deinit(&cache->texts);
}

/* The slot that holds the line, or the free one where it belongs. */
static struct hash_slot *find_slot(const struct line_cache *cache, struct slice line, u32 hash)
{
    for (size_t probe = hash;;) {
        struct hash_slot *slot = hash_index_probe(&cache->index, hash, &probe);
        if (!slot->id_plus_one)
            return slot;
        const struct cached_line *known = &cache->lines.items[slot->id_plus_one - 1];
        if (known->size == slice_size(line) && memcmp(known->text, line.start, known->size) == 0)
            return slot;
    }
}

u32 line_cache_find(const struct line_cache *cache, struct slice line)
{
    if (!cache->lines.count)
        return NO_ID;
    return find_slot(cache, line, hash_bytes(line.start, slice_size(line)))->id_plus_one - 1;
}

u32 line_cache_add(struct line_cache *cache, struct slice line, struct line_meaning meaning)
{
    size_t size = slice_size(line);
    if (cache->size + size > SIZE_LIMIT)
        return NO_ID;
    cache->size += size + sizeof(struct cached_line);
    hash_index_reserve(&cache->index, cache->lines.count + 1);
    u32 hash = hash_bytes(line.start, size);
    struct hash_slot *slot = find_slot(cache, line, hash);
    vec_push(&cache->lines, {arena_copy(&cache->texts, line.start, size), size, NO_ID, meaning});
    *slot = (struct hash_slot){hash, cache->lines.count};
    return cache->lines.count - 1;
}
