/*
 * Straight runs of instructions, each decoded once. A block is known by its place, not its address,
 * so all processes share it, and it is linked to the blocks that can follow it in the same object.
 *
 * All decoders share one store. Its blocks never move, and only their links change, which is done
 * atomically; so following them takes no lock.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/table.h"
#include "parser/pt/world.h"

#include <pthread.h>
#include <stdatomic.h>

/* How a block ends, as far as following a trace goes. Bits alone get a walk past the first four. */
enum pt_ending {
    ENDS_CONDITIONALLY,
    ENDS_PLAINLY, /* in no branch, or in a call of the next instruction */
    ENDS_IN_JUMP,
    ENDS_IN_CALL,
    ENDS_IN_RETURN,
    ENDS_INDIRECTLY, /* a packet must say where it leads */
    ENDS_UNREADABLY, /* it has no instructions, and `cause` says why */
};

#define PT_BLOCK_LIMIT 64 /* instructions */
#define NO_GROUP 0

/* What is seldom asked of a block. */
struct pt_block_code {
    struct pt_place place;
    u64 symbol_offset;
    u16 size_limit; /* that it was asked for with */
    u8 width;
    u8 cause;
    bool loads_stack_pointer, loads_page_tables;
    u8 lengths[];
};

/* One cache line, since following a trace is mostly waiting for these. */
struct pt_block {
    struct pt_block
        *_Atomic next[2]; /* after its end and at its target, once they have been needed */
    i32 distance[2];      /* to those, from its start */
    u32 group;            /* shared by the blocks that need not be told apart, or NO_GROUP */
    u8 count;
    u8 ending;
    u8 kind; /* enum branch_kind, of its last instruction */

    u32 labels[2]; /* zero at first, and left to whoever reads the steps */
    struct pt_role role;
    const struct pt_block_code *code;
};

static inline u32 pt_block_size(const struct pt_block *block)
{
    return block->distance[0];
}

/* NULL if they have not been linked. */
static inline struct pt_block *pt_block_next(const struct pt_block *block, size_t taken)
{
    return atomic_load_explicit(&block->next[taken], memory_order_acquire);
}

struct pt_block_store {
    const struct pt_world *world;
    _Atomic size_t count;

    pthread_mutex_t lock;    /* guards the rest */
    struct hash_index index; /* of the blocks in the slabs */
    TABLE(struct block_group) groups;
    VEC(struct pt_block *) slabs;
    struct arena arena;
};

void pt_block_store_init(struct pt_block_store *store, const struct pt_world *world);
void pt_block_store_deinit(struct pt_block_store *store);

/* One thread's way into the store, which remembers the addresses that it was asked for. */
struct pt_blocks {
    struct pt_block_store *store;
    struct recent_block *recent;
};

void pt_blocks_init(struct pt_blocks *blocks, struct pt_block_store *store);
void pt_blocks_deinit(struct pt_blocks *blocks);

/* Where and when an address is meant. */
struct pt_vantage {
    const struct pt_scene *scene;
    enum x86_width width;
    u64 time, tsc;
};

/* The block that was found at that address last time, or NULL. */
struct pt_block *pt_blocks_recall(const struct pt_blocks *blocks, const struct pt_scene *scene,
                                  enum x86_width width, u64 runtime_addr);

/* NULL if nothing is mapped there. */
struct pt_block *pt_blocks_find(struct pt_blocks *blocks, const struct pt_vantage *exec_context,
                                u64 runtime_addr);

/* Links two blocks, if wherever the one is mapped the other lies as far from it. */
void pt_block_link(struct pt_block *block, bool taken, struct pt_block *next);

/* The first `size` bytes of a block. NULL if they are not whole instructions. */
struct pt_block *pt_blocks_cut(struct pt_blocks *blocks, const struct pt_block *block, u32 size);
