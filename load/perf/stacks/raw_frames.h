/*
 * Raw frames are frames before they have names: an object and an offset, which mean the same in
 * every process and at every time. Each counting thread numbers the raw frames that it meets.
 */
#pragma once

#include "parser/perfdata/format.h"
#include "symbolize/symbolizer.h"
#include "symbolize/unwind/rule.h"

enum raw_frame_role {
    RAW_FRAME_EXACT,
    RAW_FRAME_RETURN, /* its offset is one before the return address, and so within the call */
    RAW_FRAME_ENTRY,  /* stands for the function that begins there, without what is inlined in it */
    RAW_FRAME_UNMAPPED, /* its offset is the address or 0, and its object the one to blame or NULL
                         */
    RAW_FRAME_CUT,      /* the root of a stack that has lost its callers; its object likewise */
    RAW_FRAME_SKIPPED,  /* stands for a caller that a call chain is known to have skipped */
    RAW_FRAME_MARK, /* no frame, but a note for repair_chains(); its offset is an enum chain_mark */
};

/* All but the last stand at the root of a chain that was made by following frame pointers. */
enum chain_mark {
    MARK_NONE,
    MARK_CHAIN,
    MARK_CHAIN_WITH_LINK, /* the link register has given the caller of its first user frame */
    MARK_CHAIN_OF_UPROBE, /* the kernel may have done so */
    MARK_ZERO_ENTRY,      /* on ppc64 the kernel puts 0 in place of an entry that is junk */
};

struct raw_frame_key {
    struct object *object;
#if UINTPTR_MAX < UINT64_MAX
    u32 padding;
#endif
    u64 offset;
    u32 jit_load;
    u16 role;
    u16 cause; /* in the kernel, CAUSE_UNMAPPED is for what lies beyond its recorded mapping */
};

struct raw_frame {
    struct raw_frame_key key;
    const struct unwind_rule *rule; /* each of these once it has been needed */
    const char *symbol;
    u8 branch_kind;
    bool has_branch_kind, has_symbol, starts_symbol;
};

/* The state of the machine that a sample saw. */
struct exec_context {
    u32 user_space, kernel_space;
    u64 time;
};

struct resolved_address {
    u64 runtime_addr;
    u32 scope; /* the space, the mode and the role, in one; never 0 */
    u32 raw_frame;
};

#define RESOLVED_ADDRESS_BITS 16
#define RESOLVED_ADDRESSES (1 << RESOLVED_ADDRESS_BITS)

struct raw_frames {
    struct symbolizer *symbolizer;
    bool keeps_unmapped_addresses;
    bool is_one_off; /* a result depended on more than its address and space; the user clears it */
    TABLE(struct raw_frame) table;
    struct resolved_address *cache; /* each address has one place, and takes it from the last */
};

void raw_frames_init(struct raw_frames *raw_frames, struct symbolizer *symbolizer,
                     bool keeps_unmapped_addresses);
void raw_frames_deinit(struct raw_frames *raw_frames);

u32 raw_frames_intern(struct raw_frames *raw_frames, struct raw_frame_key key);

static inline u32 raw_frames_mark(struct raw_frames *raw_frames, enum chain_mark mark)
{
    return raw_frames_intern(raw_frames,
                             (struct raw_frame_key){.offset = mark, .role = RAW_FRAME_MARK});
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

static inline struct resolved_address *raw_frames_place(const struct raw_frames *raw_frames,
                                                        u32 scope, u64 runtime_addr)
{
    u64 mixed = (runtime_addr + ((u64)scope << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    return &raw_frames->cache[mixed >> (64 - RESOLVED_ADDRESS_BITS)];
}

/* The raw frame of a mapped address that was resolved lately, or NO_ID. */
static inline u32 raw_frames_recall(const struct raw_frames *raw_frames,
                                    const struct exec_context *exec_context, enum cpu_mode mode,
                                    u64 runtime_addr, bool is_return)
{
    u32 scope = raw_frames_scope(exec_context, mode, is_return);
    const struct resolved_address *slot = raw_frames_place(raw_frames, scope, runtime_addr);
    bool is_cached = mode == MODE_USER || mode == MODE_KERNEL;
    return is_cached && slot->runtime_addr == runtime_addr && slot->scope == scope ? slot->raw_frame
                                                                                   : NO_ID;
}

/* The mode says whose address it is: [vsyscall] is a user mapping at a kernel address. */
static inline u32 raw_frames_resolve(struct raw_frames *raw_frames,
                                     const struct exec_context *exec_context, enum cpu_mode mode,
                                     u64 runtime_addr, bool is_return)
{
    u32 raw_frame = raw_frames_recall(raw_frames, exec_context, mode, runtime_addr, is_return);
    return raw_frame != NO_ID
               ? raw_frame
               : raw_frames_look_up(raw_frames, exec_context, mode, runtime_addr, is_return);
}

/* The kernel's own mapping is in no space, so the cache must be told when it changes. */
void raw_frames_forget_addresses(struct raw_frames *raw_frames);

static inline const struct raw_frame_key *raw_frame_key(const struct raw_frames *raw_frames,
                                                        u32 raw_frame)
{
    return &raw_frames->table.items[raw_frame].key;
}

const struct unwind_rule *raw_frames_unwind_rule(struct raw_frames *raw_frames, u32 raw_frame);

/* The raw frame, with `symbol` and `starts_symbol` set. Valid until the next raw frame is added. */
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
