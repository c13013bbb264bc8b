/*
 * Sites are frames before they have names: an object and an offset, which mean the same in every
 * process and at every time. Each counting thread numbers the sites that it meets.
 */
#pragma once

#include "parser/perfdata/format.h"
#include "symbolize/symbolizer.h"
#include "symbolize/unwind/rule.h"

enum site_role {
    SITE_EXACT,
    SITE_RETURN,   /* its offset is one before the return address, and so within the call */
    SITE_ENTRY,    /* stands for the function that begins there, without what is inlined in it */
    SITE_UNMAPPED, /* its offset is the address or 0, and its object the one to blame or NULL */
    SITE_CUT,      /* the root of a stack that has lost its callers; its object likewise */
    SITE_SKIPPED,  /* stands for a caller that a call chain is known to have skipped */
    SITE_MARK,     /* no frame, but a note for repair_chains(); its offset is an enum chain_mark */
};

/* All but the last stand at the root of a chain that was made by following frame pointers. */
enum chain_mark {
    MARK_NONE,
    MARK_CHAIN,
    MARK_CHAIN_WITH_LINK, /* the link register has given the caller of its first user frame */
    MARK_CHAIN_OF_UPROBE, /* the kernel may have done so */
    MARK_ZERO_ENTRY,      /* on ppc64 the kernel puts 0 in place of an entry that is junk */
};

struct site_key {
    struct object *object;
#if UINTPTR_MAX < UINT64_MAX
    u32 padding;
#endif
    u64 offset;
    u32 jit_load;
    u16 role;
    u16 gap; /* in the kernel, GAP_UNMAPPED is for what lies beyond its recorded mapping */
};

struct site {
    struct site_key key;
    const struct unwind_rule *rule; /* each of these once it has been needed */
    const char *symbol;
    u8 branch_kind;
    bool has_branch_kind, has_symbol, starts_symbol;
};

/* The state of the machine that a sample saw. */
struct vantage {
    u32 user_space, kernel_space;
    u64 time;
};

struct resolved_address {
    u64 runtime_addr;
    u32 scope; /* the space, the mode and the role, in one; never 0 */
    u32 site;
};

#define RESOLVED_ADDRESS_BITS 16
#define RESOLVED_ADDRESSES (1 << RESOLVED_ADDRESS_BITS)

struct sites {
    struct symbolizer *symbolizer;
    bool keeps_unmapped_addresses;
    bool is_one_off; /* a result depended on more than its address and space; the user clears it */
    TABLE(struct site) table;
    struct resolved_address *cache; /* each address has one place, and takes it from the last */
};

void sites_init(struct sites *sites, struct symbolizer *symbolizer, bool keeps_unmapped_addresses);
void sites_deinit(struct sites *sites);

u32 sites_intern(struct sites *sites, struct site_key key);

static inline u32 sites_mark(struct sites *sites, enum chain_mark mark)
{
    return sites_intern(sites, (struct site_key){.offset = mark, .role = SITE_MARK});
}

/* sites_resolve() for an address that is not in the cache. */
u32 sites_look_up(struct sites *sites, const struct vantage *vantage, enum cpu_mode mode,
                  u64 runtime_addr, bool is_return);

static inline u32 sites_scope(const struct vantage *vantage, enum cpu_mode mode, bool is_return)
{
    bool in_kernel = mode == MODE_KERNEL;
    u32 space = in_kernel ? vantage->kernel_space : vantage->user_space;
    return (space + 1) << 2 | (u32)in_kernel << 1 | is_return;
}

static inline struct resolved_address *sites_place(const struct sites *sites, u32 scope,
                                                   u64 runtime_addr)
{
    u64 mixed = (runtime_addr + ((u64)scope << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    return &sites->cache[mixed >> (64 - RESOLVED_ADDRESS_BITS)];
}

/* The site of a mapped address that was resolved lately, or NO_ID. */
static inline u32 sites_recall(const struct sites *sites, const struct vantage *vantage,
                               enum cpu_mode mode, u64 runtime_addr, bool is_return)
{
    u32 scope = sites_scope(vantage, mode, is_return);
    const struct resolved_address *slot = sites_place(sites, scope, runtime_addr);
    bool is_cached = mode == MODE_USER || mode == MODE_KERNEL;
    return is_cached && slot->runtime_addr == runtime_addr && slot->scope == scope ? slot->site
                                                                                   : NO_ID;
}

/* The mode says whose address it is: [vsyscall] is a user mapping at a kernel address. */
static inline u32 sites_resolve(struct sites *sites, const struct vantage *vantage,
                                enum cpu_mode mode, u64 runtime_addr, bool is_return)
{
    u32 site = sites_recall(sites, vantage, mode, runtime_addr, is_return);
    return site != NO_ID ? site : sites_look_up(sites, vantage, mode, runtime_addr, is_return);
}

/* The kernel's own mapping is in no space, so the cache must be told when it changes. */
void sites_forget_addresses(struct sites *sites);

static inline const struct site_key *site_key(const struct sites *sites, u32 site)
{
    return &sites->table.items[site].key;
}

const struct unwind_rule *sites_unwind_rule(struct sites *sites, u32 site);

/* The site, with `symbol` and `starts_symbol` set. Valid until the next site is added. */
const struct site *sites_with_symbol(struct sites *sites, u32 site);

static inline bool site_is_mapped(const struct sites *sites, u32 site)
{
    return site_key(sites, site)->role != SITE_UNMAPPED;
}

static inline bool site_is_in_kernel(const struct sites *sites, u32 site)
{
    return site_is_mapped(sites, site) && object_is_in_kernel(site_key(sites, site)->object);
}
