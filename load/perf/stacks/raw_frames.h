/*
 * A raw frame is a frame that has no name yet. It is an object and an offset, which mean the same
 * in every process and at every time. Each aggregator has its own `struct raw_frames`, which gives
 * ids to raw frames and caches the id of each runtime address. It borrows the symbolizer, and only
 * one thread may use it at a time.
 */
#pragma once

#include "parser/perfdata/format.h"
#include "symbolize/symbolizer.h"
#include "symbolize/unwind/rule.h"

enum raw_frame_role {
    /* An instruction that was sampled, interrupted or named in a branch entry. */
    RAW_FRAME_EXACT,
    /* A caller. Its offset is the return address minus one, which is within the call. */
    RAW_FRAME_RETURN,
    /* A caller that -g skipped, at an unknown place in the function that begins at the offset. */
    RAW_FRAME_UNPLACED,
    /* The function that begins at the offset, without what is inlined in it. */
    RAW_FRAME_ENTRY,
    /*
     * An unmapped address. Its offset is the address or 0, and its object is the one to blame, or
     * NULL.
     */
    RAW_FRAME_UNMAPPED,
    /* The root of a truncated stack. Its object is the one to blame, or NULL. */
    RAW_FRAME_TRUNCATED,
    /* A caller that a call chain is known to have skipped. */
    RAW_FRAME_SKIPPED,
    /* The whole stack of a thread whose time is known, but that was not sampled. */
    RAW_FRAME_NO_STACK,
    /* Not a frame, but a note for repair_chains(). Its offset is an enum chain_mark. */
    RAW_FRAME_MARK,
};

/*
 * A mark is added above the outermost frame of a frame-pointer call chain, and tells
 * repair_chains() how the chain was made. MARK_ZERO_ENTRY instead takes the place of one entry.
 */
enum chain_mark {
    MARK_NONE,
    MARK_CHAIN,
    MARK_CHAIN_WITH_LINK, /* the first user frame's caller came from the link register */
    MARK_CHAIN_OF_UPROBE, /* the kernel may have added the probed function's caller */
    MARK_ZERO_ENTRY,      /* on ppc64, the kernel writes 0 in place of an invalid entry */
    MARK_COUNT
};

struct raw_frame_key {
    struct object *object;
#if UINTPTR_MAX < UINT64_MAX
    u32 padding;
#endif
    u64 offset;
    u32 jit_load; /* which jitdump code load was at this address at the time; or 0 */
    u16 role;
    u16 cause; /* CAUSE_UNMAPPED marks a kernel address outside the kernel's MMAP */
};

struct raw_frame {
    struct raw_frame_key key;
    const struct unwind_rule *rule; /* this and the fields below are computed on first use */
    const char *symbol;
    u8 branch_kind;
    bool has_branch_kind, has_symbol, starts_symbol;
};

/* The address spaces and the time in which a sample's addresses are resolved. */
struct exec_context {
    u32 user_space, kernel_space;
    u64 time;
};

/*
 * An entry of a cache has a home slot, but may be in any of this many, which share a line of the
 * CPU's cache. They are home ^ 0, home ^ 1 and so on, and it takes the first that is free.
 */
#define CACHE_WAYS 4

/* Returns an empty cache of `size` bytes, which the caller frees. */
static inline void *slots_create(size_t size)
{
    return memset(mem_aligned(size, CACHE_LINE_SIZE), 0, size);
}

struct resolved_address {
    u64 runtime_addr;
    u32 scope; /* packs the address space, the mode and the role; never 0 */
    u32 raw_frame;
};

#define RESOLVED_ADDRESS_BITS 16
#define RESOLVED_ADDRESSES (1 << RESOLVED_ADDRESS_BITS)

struct raw_frames {
    struct symbolizer *symbolizer;
    bool keeps_unmapped_addresses;

    /*
     * Set when a raw frame depends on more than its address and address space, as JIT code depends
     * on the time. The stack builder clears it before each call chain, and does not cache a chain
     * that sets it.
     */
    bool is_uncacheable;
    TABLE(struct raw_frame) table;
    u32 marks_plus_one[MARK_COUNT];
    struct resolved_address *cache;
};

void raw_frames_init(struct raw_frames *raw_frames, struct symbolizer *symbolizer,
                     bool keeps_unmapped_addresses);
void raw_frames_deinit(struct raw_frames *raw_frames);

u32 raw_frames_intern(struct raw_frames *raw_frames, struct raw_frame_key key);

static inline u32 raw_frames_mark(struct raw_frames *raw_frames, enum chain_mark mark)
{
    u32 *id_plus_one = &raw_frames->marks_plus_one[mark];
    if (unlikely(!*id_plus_one))
        *id_plus_one =
            1 + raw_frames_intern(raw_frames,
                                  (struct raw_frame_key){.offset = mark, .role = RAW_FRAME_MARK});
    return *id_plus_one - 1;
}

/* raw_frames_resolve() for an address that is not in the cache. */
u32 raw_frames_look_up(struct raw_frames *raw_frames, const struct exec_context *exec_context,
                       enum cpu_mode mode, u64 runtime_addr, bool is_return);

static inline u32 raw_frames_scope(const struct exec_context *exec_context, enum cpu_mode mode,
                                   bool is_return)
{
    bool in_kernel = mode == MODE_KERNEL;
    u32 space = in_kernel ? exec_context->kernel_space : exec_context->user_space;
    return (space + 1) << 2 | (u32)in_kernel << 1 | is_return;
}

static inline size_t raw_frames_home_slot(u32 scope, u64 runtime_addr)
{
    u64 mixed = (runtime_addr + ((u64)scope << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed >> (64 - RESOLVED_ADDRESS_BITS);
}

/* Returns the cached raw frame of a mapped address, or NO_ID. */
static inline u32 raw_frames_cached(const struct raw_frames *raw_frames,
                                    const struct exec_context *exec_context, enum cpu_mode mode,
                                    u64 runtime_addr, bool is_return)
{
    u32 scope = raw_frames_scope(exec_context, mode, is_return);
    size_t home = raw_frames_home_slot(scope, runtime_addr);
    for (size_t way = 0; (mode == MODE_USER || mode == MODE_KERNEL) && way < CACHE_WAYS; way++) {
        const struct resolved_address *slot = &raw_frames->cache[home ^ way];
        if (slot->runtime_addr == runtime_addr && slot->scope == scope)
            return slot->raw_frame;
    }
    return NO_ID;
}

/*
 * Returns the raw frame of an address. `mode` chooses the address space, since the address alone
 * cannot: [vsyscall] is a user mapping at a kernel address.
 */
static inline u32 raw_frames_resolve(struct raw_frames *raw_frames,
                                     const struct exec_context *exec_context, enum cpu_mode mode,
                                     u64 runtime_addr, bool is_return)
{
    u32 raw_frame = raw_frames_cached(raw_frames, exec_context, mode, runtime_addr, is_return);
    return raw_frame != NO_ID
               ? raw_frame
               : raw_frames_look_up(raw_frames, exec_context, mode, runtime_addr, is_return);
}

/* Call this when the kernel's own mapping changes, since no address space includes that. */
void raw_frames_clear_cache(struct raw_frames *raw_frames);

static inline const struct raw_frame_key *raw_frame_key(const struct raw_frames *raw_frames,
                                                        u32 raw_frame)
{
    return &raw_frames->table.items[raw_frame].key;
}

const struct unwind_rule *raw_frames_unwind_rule(struct raw_frames *raw_frames, u32 raw_frame);

/*
 * Returns the raw frame, with `symbol` and `starts_symbol` set if its role is RAW_FRAME_EXACT. The
 * pointer is valid until the next raw frame is added.
 */
const struct raw_frame *raw_frames_with_symbol(struct raw_frames *raw_frames, u32 raw_frame);

static inline bool raw_frame_is_mapped(const struct raw_frames *raw_frames, u32 raw_frame)
{
    return raw_frame_key(raw_frames, raw_frame)->role != RAW_FRAME_UNMAPPED;
}

static inline bool raw_frame_is_in_kernel(const struct raw_frames *raw_frames, u32 raw_frame)
{
    return raw_frame_is_mapped(raw_frames, raw_frame) &&
           object_is_in_kernel(raw_frame_key(raw_frames, raw_frame)->object);
}
