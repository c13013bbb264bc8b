/*
 * Basic blocks of x86 code, each decoded once. A block is identified by its code address (an object
 * and an offset), not by its runtime address, so all processes share it. It is linked to the blocks
 * that can follow it in the same object.
 *
 * All decoders share one store, which owns the blocks. Blocks never move, and the decoders change
 * only their links, atomically, so following a link takes no lock.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/table.h"
#include "parser/pt/code_image.h"

#include <pthread.h>
#include <stdatomic.h>

/* The kinds of last instruction. A walk can pass the first four with TNT bits alone. */
enum pt_ending {
    ENDS_IN_CONDITIONAL,
    ENDS_WITHOUT_BRANCH, /* the block was cut short, or it loads CR3 */
    ENDS_IN_JUMP,
    ENDS_IN_CALL,
    ENDS_IN_RETURN,
    ENDS_IN_INDIRECT, /* a TIP gives the target */
    ENDS_UNREADABLE,  /* the block has no instructions; its `cause` says why */
};

#define PT_BLOCK_LIMIT 64 /* instructions */
#define NO_GROUP 0

/* The fields of a block that the hot loops do not need. */
struct pt_block_code {
    struct pt_code_address address;
    u64 symbol_offset;
    u16 size_limit; /* in bytes; part of the block's key, for pt_block_cache_prefix() */
    u8 width;
    u8 cause;
    bool loads_stack_pointer, loads_page_tables;
    u8 lengths[];
};

/* A block fits one cache line, since decoding mostly waits for blocks to load. */
struct pt_block {
    /* In these two, index 0 is the fall-through successor and index 1 is the branch target. */
    struct pt_block *_Atomic next[2]; /* NULL until a walk has needed the link */
    i32 distance[2];                  /* from the start of this block */

    u32 group;     /* shared by blocks that need not be told apart; never NO_GROUP */
    bool is_alone; /* its own instructions must be told apart, so it is always a step by itself */
    u8 count;      /* of instructions */
    u8 ending;     /* enum pt_ending */
    u8 kind;       /* enum branch_kind, of the last instruction */

    /*
     * For the one thread that consumes the steps. The decoder zeroes these words and never reads
     * them. They are here because that thread needs them at every step, and has this cache line
     * loaded already.
     */
    u32 user_data[2];

    struct pt_code_info info;
    const struct pt_block_code *code;
};

static inline u32 pt_block_size(const struct pt_block *block)
{
    return block->distance[0];
}

/* Returns the successor, or NULL if it has not been linked. */
static inline struct pt_block *pt_block_next(const struct pt_block *block, size_t taken)
{
    return atomic_load_explicit(&block->next[taken], memory_order_acquire);
}

/* The group whose blocks may follow this one in a step, or NO_GROUP. */
static inline u32 pt_block_open_group(const struct pt_block *block)
{
    return block->is_alone ? NO_GROUP : block->group;
}

struct pt_block_store {
    const struct pt_code_image *image;
    _Atomic size_t count;

    pthread_mutex_t lock;    /* guards the fields below */
    struct hash_index index; /* of the blocks in the slabs */
    TABLE(struct block_group) groups;
    VEC(struct pt_block *) slabs;
    struct arena arena;
};

/* The image is borrowed. */
void pt_block_store_init(struct pt_block_store *store, const struct pt_code_image *image);
void pt_block_store_deinit(struct pt_block_store *store);

/* A cache from runtime addresses to the store's blocks. Only one thread may use it at a time. */
struct pt_block_cache {
    struct pt_block_store *store;
    struct recent_block *recent;
};

void pt_block_cache_init(struct pt_block_cache *cache, struct pt_block_store *store);
void pt_block_cache_deinit(struct pt_block_cache *cache);

/* The circumstances in which a runtime address is to be resolved. */
struct pt_block_query {
    const struct pt_exec_context *exec_context;
    enum x86_width width;
    u64 time, tsc;
};

/* Returns the cached block for the address, or NULL if there is none. */
struct pt_block *pt_block_cache_lookup(const struct pt_block_cache *cache,
                                       const struct pt_exec_context *exec_context,
                                       enum x86_width width, u64 runtime_addr);

/*
 * Resolves the address, decodes its block if that is new, and caches it. Returns NULL if nothing is
 * mapped there.
 */
struct pt_block *pt_block_cache_find(struct pt_block_cache *cache,
                                     const struct pt_block_query *query, u64 runtime_addr);

/*
 * Links a block to its successor, unless that could differ in another mapping or at another time.
 */
void pt_block_link(struct pt_block *block, bool taken, struct pt_block *next);

/* Returns a block of another's first `size` bytes, or NULL if that splits an instruction. */
struct pt_block *pt_block_cache_prefix(struct pt_block_cache *cache, const struct pt_block *block,
                                       u32 size);
