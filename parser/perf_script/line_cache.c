#include "parser/perf_script/line_cache.h"

/* Generated code and broken call chains can have a new address in every sample. */
#define SIZE_LIMIT (32 * MIB)

void line_cache_deinit(struct line_cache *cache)
{
    vec_deinit(&cache->storage);
    free(cache->index.slots);
}

/* The slot that holds the line, or the free one where it belongs. */
static struct hash_slot *find_slot(const struct line_cache *cache, struct slice line, u32 hash)
{
    for (size_t probe = hash;;) {
        struct hash_slot *slot = hash_index_probe(&cache->index, hash, &probe);
        if (!slot->id_plus_one)
            return slot;
        const struct cached_line *known = line_cache_at(cache, slot->id_plus_one - 1);
        if (known->size == slice_size(line) && memcmp(known->text, line.start, known->size) == 0)
            return slot;
    }
}

u32 line_cache_find(const struct line_cache *cache, struct slice line)
{
    if (!cache->line_count)
        return NO_ID;
    return find_slot(cache, line, hash_bytes(line.start, slice_size(line)))->id_plus_one - 1;
}

u32 line_cache_add(struct line_cache *cache, struct slice line, struct line_meaning meaning)
{
    size_t size = slice_size(line), id = cache->storage.count;
    size_t words = round_up(sizeof(struct cached_line) + size, sizeof(u64)) / sizeof(u64);
    if ((id + words) * sizeof(u64) > SIZE_LIMIT)
        return NO_ID;
    vec_reserve(&cache->storage, words);
    cache->storage.count += words;
    struct cached_line *added = line_cache_at(cache, id);
    *added = (struct cached_line){.meaning = meaning, .next = NO_ID, .size = size};
    memcpy(added->text, line.start, size);

    hash_index_reserve(&cache->index, ++cache->line_count);
    u32 hash = hash_bytes(line.start, size);
    *find_slot(cache, line, hash) = (struct hash_slot){hash, id + 1};
    return id;
}
