#include "parser/pt/blocks.h"

#include "base/cursor.h"
#include "base/pool.h"

#define RECENT_BITS 14
#define SLAB_BLOCKS 1024
#define WHOLE UINT16_MAX

struct block_key {
    struct pt_code_address address;
    u32 width, size_limit;
};

struct block_group {
    struct pt_code_address canonical;
    u64 function;
};

struct recent_block {
    u64 runtime_addr;
    u32 space, width;
    struct pt_block *block;
};

void pt_block_store_init(struct pt_block_store *store, const struct pt_code_image *image)
{
    *store = (struct pt_block_store){.image = image};
    mutex_init_brief(&store->lock);
}

void pt_block_store_deinit(struct pt_block_store *store)
{
    free(store->index.slots);
    table_deinit(&store->groups);
    vec_foreach (slab, &store->slabs)
        free(*slab);
    vec_deinit(&store->slabs);
    arena_deinit(&store->arena);
    pthread_mutex_destroy(&store->lock);
}

void pt_block_cache_init(struct pt_block_cache *cache, struct pt_block_store *store)
{
    *cache = (struct pt_block_cache){store, NEW_ARRAY(struct recent_block, BIT(RECENT_BITS))};
}

void pt_block_cache_deinit(struct pt_block_cache *cache)
{
    free(cache->recent);
}

static enum pt_ending ending_of(const struct x86_instruction *last)
{
    switch (last->kind) {
    case KIND_UNKNOWN:
        return ENDS_WITHOUT_BRANCH;
    case KIND_CONDITIONAL:
        return ENDS_IN_CONDITIONAL;
    case KIND_JUMP:
        return ENDS_IN_JUMP;
    /*
     * Code calls the next instruction to learn its own address. The CPU pushes no return address
     * for compression then.
     */
    case KIND_CALL:
        return last->displacement ? ENDS_IN_CALL : ENDS_IN_JUMP;
    case KIND_RETURN:
        return ENDS_IN_RETURN;
    default:
        return ENDS_IN_INDIRECT;
    }
}

/* A block that has been decoded but not yet stored. */
struct draft {
    struct pt_code code;
    u8 lengths[PT_BLOCK_LIMIT], count;
    u32 size;
    bool loads_stack_pointer;
    struct x86_instruction last;
};

static void decode_block(struct draft *draft, const struct pt_code_image *image,
                         const struct block_key *key)
{
    const struct pt_code *code = &draft->code;
    image->read(image->context, &key->address, &draft->code);
    struct cursor bytes = cursor_over(code->bytes, false);
    struct x86_instruction next;
    while (!code->cause && draft->count < PT_BLOCK_LIMIT &&
           draft->size < MIN(code->valid_size, key->size_limit) && !draft->last.kind &&
           !draft->last.loads_page_tables &&
           x86_decode((struct span){bytes.at, bytes.left}, key->width ? key->width : code->width,
                      &next)) {
        cursor_skip(&bytes, next.length);
        draft->last = next;
        draft->lengths[draft->count++] = next.length;
        draft->size += next.length;
        draft->loads_stack_pointer |= next.loads_stack_pointer;
    }
}

static bool is_alone(const struct draft *draft)
{
    return draft->code.group_valid_size < MAX(draft->size, 1);
}

/* Groups that are shared count up from 1, and those of a single block count down. */
static u32 group_of(struct pt_block_store *store, const struct pt_code_address *address,
                    const struct draft *draft)
{
    struct block_group group = {*address, draft->code.info.function};
    group.canonical.offset = draft->code.group_offset;
    return is_alone(draft) ? UINT32_MAX - store->count : table_intern(&store->groups, &group) + 1;
}

static void store_block(struct pt_block_store *store, const struct block_key *key,
                        const struct draft *draft)
{
    const struct pt_code *code = &draft->code;
    struct pt_block_code *details = arena_alloc(&store->arena, sizeof *details + draft->count);
    *details = (struct pt_block_code){
        .address = key->address,
        .symbol_offset = code->symbol_offset,
        .size_limit = key->size_limit,
        .width = key->width,
        .cause = code->cause ? code->cause : CAUSE_CODE_MISMATCH,
        .loads_stack_pointer = draft->loads_stack_pointer,
        .loads_page_tables = draft->last.loads_page_tables,
    };
    memcpy(details->lengths, draft->lengths, draft->count);

    size_t index = store->count++ % SLAB_BLOCKS;
    if (!index)
        vec_push(&store->slabs,
                 mem_aligned(SLAB_BLOCKS * sizeof(struct pt_block), CACHE_LINE_SIZE));
    struct pt_block *block = *vec_last(&store->slabs) + index;
    *block = (struct pt_block){
        .distance = {(i32)draft->size, (i32)(draft->size + (u32)draft->last.displacement)},
        .group = group_of(store, &key->address, draft),
        .is_alone = is_alone(draft),
        .count = draft->count,
        .ending = draft->count ? ending_of(&draft->last) : ENDS_UNREADABLE,
        .kind = draft->last.kind,
        .info = code->info,
        .code = details,
    };
}

static struct pt_block *block_in(const struct pt_block_store *store, const struct hash_slot *slot)
{
    u32 id = slot->id_plus_one - 1;
    return &store->slabs.items[id / SLAB_BLOCKS][id % SLAB_BLOCKS];
}

/* Returns the slot of the block with that key, or the free slot where it belongs. */
static struct hash_slot *slot_of(struct pt_block_store *store, const struct block_key *key,
                                 u32 hash)
{
    hash_index_reserve(&store->index, store->count + 1);
    for (size_t probe = hash;;) {
        struct hash_slot *slot = hash_index_probe(&store->index, hash, &probe);
        const struct pt_block_code *code = slot->id_plus_one ? block_in(store, slot)->code : NULL;
        if (!code || (memcmp(&code->address, &key->address, sizeof key->address) == 0 &&
                      code->width == key->width && code->size_limit == key->size_limit))
            return slot;
    }
}

/*
 * The lock is released while decoding. If two threads decode the same block, the first to finish
 * stores it.
 */
static struct pt_block *find_or_decode(struct pt_block_store *store, struct block_key key)
{
    u32 hash = hash_bytes(&key, sizeof key);
    pthread_mutex_lock(&store->lock);
    struct hash_slot *slot = slot_of(store, &key, hash);
    if (!slot->id_plus_one) {
        pthread_mutex_unlock(&store->lock);
        struct draft draft = {0};
        decode_block(&draft, store->image, &key);
        pthread_mutex_lock(&store->lock);
        slot = slot_of(store, &key, hash);
        if (!slot->id_plus_one) {
            store_block(store, &key, &draft);
            *slot = (struct hash_slot){hash, store->count};
        }
    }
    struct pt_block *block = block_in(store, slot);
    pthread_mutex_unlock(&store->lock);
    return block;
}

static struct recent_block recent_key(const struct pt_exec_context *exec_context,
                                      enum x86_width width, u64 addr)
{
    return (struct recent_block){addr, pt_space_at(exec_context, addr), width, NULL};
}

static struct recent_block *recent_slot(const struct pt_block_cache *cache, u64 addr)
{
    return &cache->recent[addr * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
}

struct pt_block *pt_block_cache_lookup(const struct pt_block_cache *cache,
                                       const struct pt_exec_context *exec_context,
                                       enum x86_width width, u64 runtime_addr)
{
    struct recent_block key = recent_key(exec_context, width, runtime_addr);
    const struct recent_block *slot = recent_slot(cache, runtime_addr);
    return memcmp(slot, &key, offsetof(struct recent_block, block)) == 0 ? slot->block : NULL;
}

struct pt_block *pt_block_cache_find(struct pt_block_cache *cache,
                                     const struct pt_block_query *query, u64 runtime_addr)
{
    struct block_key key = {.width = query->width, .size_limit = WHOLE};
    const struct pt_code_image *image = cache->store->image;
    if (!image->resolve(image->context, query->exec_context, runtime_addr, query->time, query->tsc,
                        &key.address))
        return NULL;
    struct recent_block found = recent_key(query->exec_context, query->width, runtime_addr);
    found.block = find_or_decode(cache->store, key);
    if (!key.address.is_transient)
        *recent_slot(cache, runtime_addr) = found;
    return found.block;
}

void pt_block_link(struct pt_block *block, bool taken, struct pt_block *next)
{
    if (next->code->address.object == block->code->address.object &&
        !next->code->address.is_transient && next->code->width == block->code->width &&
        next->code->address.offset ==
            block->code->address.offset + (u64)(i64)block->distance[taken])
        atomic_store_explicit(&block->next[taken], next, memory_order_release);
}

struct pt_block *pt_block_cache_prefix(struct pt_block_cache *cache, const struct pt_block *block,
                                       u32 size)
{
    struct pt_block *prefix = find_or_decode(
        cache->store, (struct block_key){block->code->address, block->code->width, size});
    return pt_block_size(prefix) == size ? prefix : NULL;
}
