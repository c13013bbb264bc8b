#include "parser/pt/blocks.h"

#define MOST_INSTRUCTIONS 64
#define RECENT_BITS 14
#define SLAB_BLOCKS 1024
#define WHOLE UINT32_MAX

struct known_block {
    struct block_key {
        struct pt_place place;
        u32 width, size_limit;
    } key;
    struct pt_block *block;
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

void pt_blocks_init(struct pt_blocks *blocks, const struct pt_world *world)
{
    *blocks = (struct pt_blocks){.world = world,
                                 .recent = NEW_ARRAY(struct recent_block, BIT(RECENT_BITS))};
}

void pt_blocks_deinit(struct pt_blocks *blocks)
{
    table_deinit(&blocks->known);
    table_deinit(&blocks->groups);
    vec_foreach (slab, &blocks->slabs)
        free(*slab);
    vec_deinit(&blocks->slabs);
    arena_deinit(&blocks->arena);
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

static u32 group_of(struct pt_blocks *blocks, const struct pt_place *place,
                    const struct pt_code *code)
{
    struct block_group group = {*place, code->role.function};
    group.label.offset = code->label_offset;
    return code->is_uniform ? table_intern(&blocks->groups, &group) + 1 : NO_GROUP;
}

/* Room for the block that was last added to `known`. */
static struct pt_block *new_block(struct pt_blocks *blocks)
{
    size_t place = (blocks->known.count - 1) % SLAB_BLOCKS;
    if (!place)
        vec_push(&blocks->slabs,
                 mem_aligned(SLAB_BLOCKS * sizeof(struct pt_block), CACHE_LINE_SIZE));
    return *vec_last(&blocks->slabs) + place;
}

static struct pt_block *decode(struct pt_blocks *blocks, const struct block_key *key)
{
    struct pt_code code = {0};
    blocks->world->read(blocks->world->context, &key->place, &code);

    u8 lengths[MOST_INSTRUCTIONS], count = 0;
    u32 size = 0;
    bool loads_stack_pointer = false;
    struct x86_instruction last = {0}, next;
    while (!code.gap && count < MOST_INSTRUCTIONS && size < MIN(code.reach, key->size_limit) &&
           !last.kind && !last.loads_page_tables &&
           x86_decode((struct span){code.bytes.bytes + size, code.bytes.size - size}, key->width,
                      &next)) {
        last = next;
        lengths[count++] = last.length;
        size += last.length;
        loads_stack_pointer |= last.loads_stack_pointer;
    }

    struct pt_block_code *details = arena_alloc(&blocks->arena, sizeof *details + count);
    *details = (struct pt_block_code){key->place,          code.label_offset,
                                      key->width,          code.gap ? code.gap : GAP_CODE_MISMATCH,
                                      loads_stack_pointer, last.loads_page_tables};
    memcpy(details->lengths, lengths, count);
    struct pt_block *block = new_block(blocks);
    *block = (struct pt_block){
        .distance = {(i32)size, (i32)(size + (u32)last.displacement)},
        .group = group_of(blocks, &key->place, &code),
        .count = count,
        .ending = count ? ending_of(&last) : ENDS_UNREADABLY,
        .kind = last.kind,
        .role = code.role,
        .code = details,
    };
    return block;
}

static struct pt_block *get(struct pt_blocks *blocks, struct block_key key)
{
    struct known_block *known = table_entry(&blocks->known, &key);
    if (!known->block)
        known->block = decode(blocks, &key);
    return known->block;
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

struct pt_block *pt_blocks_find(struct pt_blocks *blocks, const struct pt_vantage *vantage,
                                u64 runtime_addr)
{
    struct block_key key = {.width = vantage->width, .size_limit = WHOLE};
    if (!blocks->world->place(blocks->world->context, vantage->scene, runtime_addr, vantage->time,
                              vantage->tsc, &key.place))
        return NULL;
    struct recent_block found = recent_key(vantage->scene, vantage->width, runtime_addr);
    found.block = get(blocks, key);
    if (!key.place.is_passing)
        *recent_slot(blocks, runtime_addr) = found;
    return found.block;
}

void pt_block_link(struct pt_block *block, bool taken, struct pt_block *next)
{
    if (next->code->place.owner == block->code->place.owner && !next->code->place.is_passing &&
        next->code->width == block->code->width &&
        next->code->place.offset == block->code->place.offset + (u64)(i64)block->distance[taken])
        block->next[taken] = next;
}

struct pt_block *pt_blocks_cut(struct pt_blocks *blocks, const struct pt_block *block, u32 size)
{
    struct pt_block *part =
        get(blocks, (struct block_key){block->code->place, block->code->width, size});
    return pt_block_size(part) == size ? part : NULL;
}
