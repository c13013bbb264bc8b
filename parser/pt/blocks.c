#include "parser/pt/blocks.h"

#include "base/cursor.h"
#include "base/pool.h"

#define RECENT_BITS 14
#define SLAB_BLOCKS 1024
#define WHOLE UINT16_MAX

struct block_key {
    struct pt_place place;
    u32 width, size_limit;
};

struct block_group {
    struct pt_place label;
    u64 function;
};

struct recent_block {
    u64 runtime_addr;
    u32 space, width;
    struct pt_block *block;
};

void pt_block_store_init(struct pt_block_store *store, const struct pt_world *world)
{
    *store = (struct pt_block_store){.world = world};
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

void pt_blocks_init(struct pt_blocks *blocks, struct pt_block_store *store)
{
    *blocks = (struct pt_blocks){store, NEW_ARRAY(struct recent_block, BIT(RECENT_BITS))};
}

void pt_blocks_deinit(struct pt_blocks *blocks)
{
    free(blocks->recent);
}

static enum pt_ending ending_of(const struct x86_instruction *last)
{
    switch (last->kind) {
    case KIND_UNKNOWN:
        return ENDS_PLAINLY;
    case KIND_CONDITIONAL:
        return ENDS_CONDITIONALLY;
    case KIND_JUMP:
        return ENDS_IN_JUMP;
    case KIND_CALL: /* code finds its own address so, and the CPU expects no return */
        return last->displacement ? ENDS_IN_CALL : ENDS_IN_JUMP;
    case KIND_RETURN:
        return ENDS_IN_RETURN;
    default:
        return ENDS_INDIRECTLY;
    }
}

/* A block before it is stored. */
struct draft {
    struct pt_code code;
    u8 lengths[PT_BLOCK_LIMIT], count;
    u32 size;
    bool loads_stack_pointer;
    struct x86_instruction last;
};

static void decode_block(struct draft *draft, const struct pt_world *world,
                         const struct block_key *key)
{
    const struct pt_code *code = &draft->code;
    world->read(world->context, &key->place, &draft->code);
    struct cursor bytes = cursor_over(code->bytes, false);
    struct x86_instruction next;
    while (!code->cause && draft->count < PT_BLOCK_LIMIT &&
           draft->size < MIN(code->reach, key->size_limit) && !draft->last.kind &&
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

static u32 group_of(struct pt_block_store *store, const struct pt_place *place,
                    const struct draft *draft)
{
    const struct pt_code *code = &draft->code;
    struct block_group group = {*place, code->role.function};
    group.label.offset = code->label_offset;
    return code->label_reach >= MAX(draft->size, 1) ? table_intern(&store->groups, &group) + 1
                                                    : NO_GROUP;
}

static void store_block(struct pt_block_store *store, const struct block_key *key,
                        const struct draft *draft)
{
    const struct pt_code *code = &draft->code;
    struct pt_block_code *details = arena_alloc(&store->arena, sizeof *details + draft->count);
    *details = (struct pt_block_code){key->place,
                                      code->symbol_offset,
                                      key->size_limit,
                                      key->width,
                                      code->cause ? code->cause : CAUSE_CODE_MISMATCH,
                                      draft->loads_stack_pointer,
                                      draft->last.loads_page_tables};
    memcpy(details->lengths, draft->lengths, draft->count);

    size_t place = store->count++ % SLAB_BLOCKS;
    if (!place)
        vec_push(&store->slabs,
                 mem_aligned(SLAB_BLOCKS * sizeof(struct pt_block), CACHE_LINE_SIZE));
    struct pt_block *block = *vec_last(&store->slabs) + place;
    *block = (struct pt_block){
        .distance = {(i32)draft->size, (i32)(draft->size + (u32)draft->last.displacement)},
        .group = group_of(store, &key->place, draft),
        .count = draft->count,
        .ending = draft->count ? ending_of(&draft->last) : ENDS_UNREADABLY,
        .kind = draft->last.kind,
        .role = code->role,
        .code = details,
    };
}

static struct pt_block *block_in(const struct pt_block_store *store, const struct hash_slot *slot)
{
    u32 id = slot->id_plus_one - 1;
    return &store->slabs.items[id / SLAB_BLOCKS][id % SLAB_BLOCKS];
}

/* The slot of the block with that key, or the free one where it belongs. */
static struct hash_slot *slot_of(struct pt_block_store *store, const struct block_key *key,
                                 u32 hash)
{
    hash_index_reserve(&store->index, store->count + 1);
    for (size_t probe = hash;;) {
        struct hash_slot *slot = hash_index_probe(&store->index, hash, &probe);
        const struct pt_block_code *code = slot->id_plus_one ? block_in(store, slot)->code : NULL;
        if (!code || (memcmp(&code->place, &key->place, sizeof key->place) == 0 &&
                      code->width == key->width && code->size_limit == key->size_limit))
            return slot;
    }
}

/* The lock is not held while decoding, so two threads may both do that, and the first is kept. */
static struct pt_block *find_or_decode(struct pt_block_store *store, struct block_key key)
{
    u32 hash = hash_bytes(&key, sizeof key);
    pthread_mutex_lock(&store->lock);
    struct hash_slot *slot = slot_of(store, &key, hash);
    if (!slot->id_plus_one) {
        pthread_mutex_unlock(&store->lock);
        struct draft draft = {0};
        decode_block(&draft, store->world, &key);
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

static struct recent_block recent_key(const struct pt_scene *scene, enum x86_width width, u64 addr)
{
    return (struct recent_block){addr, addr >> 63 ? scene->kernel_space : scene->user_space, width,
                                 NULL};
}

static struct recent_block *recent_slot(const struct pt_blocks *blocks, u64 addr)
{
    return &blocks->recent[addr * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
}

struct pt_block *pt_blocks_recall(const struct pt_blocks *blocks, const struct pt_scene *scene,
                                  enum x86_width width, u64 runtime_addr)
{
    struct recent_block key = recent_key(scene, width, runtime_addr);
    const struct recent_block *slot = recent_slot(blocks, runtime_addr);
    return memcmp(slot, &key, offsetof(struct recent_block, block)) == 0 ? slot->block : NULL;
}

struct pt_block *pt_blocks_find(struct pt_blocks *blocks, const struct pt_vantage *exec_context,
                                u64 runtime_addr)
{
    struct block_key key = {.width = exec_context->width, .size_limit = WHOLE};
    const struct pt_world *world = blocks->store->world;
    if (!world->place(world->context, exec_context->scene, runtime_addr, exec_context->time,
                      exec_context->tsc, &key.place))
        return NULL;
    struct recent_block found = recent_key(exec_context->scene, exec_context->width, runtime_addr);
    found.block = find_or_decode(blocks->store, key);
    if (!key.place.is_passing)
        *recent_slot(blocks, runtime_addr) = found;
    return found.block;
}

void pt_block_link(struct pt_block *block, bool taken, struct pt_block *next)
{
    if (next->code->place.owner == block->code->place.owner && !next->code->place.is_passing &&
        next->code->width == block->code->width &&
        next->code->place.offset == block->code->place.offset + (u64)(i64)block->distance[taken])
        atomic_store_explicit(&block->next[taken], next, memory_order_release);
}

struct pt_block *pt_blocks_cut(struct pt_blocks *blocks, const struct pt_block *block, u32 size)
{
    struct pt_block *part = find_or_decode(
        blocks->store, (struct block_key){block->code->place, block->code->width, size});
    return pt_block_size(part) == size ? part : NULL;
}
