#include "load/perf/stacks/raw_frames.h"

#include "symbolize/jit/jit.h"
#include "symbolize/naming.h"
#include "symbolize/unwind/cfi.h"

void sites_init(struct sites *sites, struct symbolizer *symbolizer, bool keeps_unmapped_addresses)
{
    *sites = (struct sites){
        .symbolizer = symbolizer,
        .keeps_unmapped_addresses = keeps_unmapped_addresses,
        .cache = NEW_ARRAY(struct resolved_address, RESOLVED_ADDRESSES),
    };
}

void sites_deinit(struct sites *sites)
{
    table_deinit(&sites->table);
    free(sites->cache);
}

void sites_forget_addresses(struct sites *sites)
{
    memset(sites->cache, 0, RESOLVED_ADDRESSES * sizeof *sites->cache);
}

u32 sites_intern(struct sites *sites, struct site_key key)
{
    return table_intern(&sites->table, &key);
}

static bool find_mapped(const struct symbolizer *symbolizer, u32 space, u64 addr,
                        struct site_key *key)
{
    const struct mapping *mapping = address_space_find(&symbolizer->tasks.spaces, space, addr);
    if (!mapping)
        return false;
    struct object *object = mapping->owner;
    key->object = object->is_generated ? object->generated : object;
    key->offset = object->is_generated ? addr : addr - mapping->start + mapping->file_offset;
    return true;
}

/* The kernel has code beyond the mapping that perf records for it, such as its start-up code. */
static void place_in_kernel(const struct symbolizer *symbolizer, u64 addr, struct site_key *key)
{
    key->object = symbolizer->kernel;
    key->offset = addr - symbolizer->kernel->bias;
    if (addr < symbolizer->kernel_start || addr >= symbolizer->kernel_end)
        key->gap = GAP_UNMAPPED;
}

u32 sites_look_up(struct sites *sites, const struct vantage *vantage, enum cpu_mode mode,
                  u64 runtime_addr, bool is_return)
{
    const struct symbolizer *symbolizer = sites->symbolizer;
    struct site_key key = {.role = is_return ? SITE_RETURN : SITE_EXACT};
    u64 addr = runtime_addr - is_return;
    u32 space = mode == MODE_KERNEL ? vantage->kernel_space : vantage->user_space;
    bool is_cached = mode == MODE_USER || mode == MODE_KERNEL;

    if (mode_is_guest(mode)) {
        key.object = mode == MODE_GUEST_KERNEL ? symbolizer->guest_kernel : symbolizer->guest_user;
        key.offset = sites->keeps_unmapped_addresses ? addr : 0;
    } else if (mode == MODE_KERNEL) {
        if (!find_mapped(symbolizer, space, addr, &key))
            place_in_kernel(symbolizer, addr, &key);
    } else if (mode != MODE_USER || !find_mapped(symbolizer, space, addr, &key)) {
        key.role = SITE_UNMAPPED;
        key.gap = GAP_UNMAPPED;
        key.offset = sites->keeps_unmapped_addresses ? runtime_addr : 0;
        is_cached = false;
    } else if (key.object->jit && jit_code_is_timed(key.object->jit)) {
        key.jit_load = jit_code_load_at(key.object->jit, addr, vantage->time);
        sites->is_one_off = true;
        is_cached = false;
    }

    u32 site = sites_intern(sites, key), scope = sites_scope(vantage, mode, is_return);
    if (is_cached)
        *sites_place(sites, scope, runtime_addr) =
            (struct resolved_address){runtime_addr, scope, site};
    return site;
}

const struct unwind_rule *sites_unwind_rule(struct sites *sites, u32 id)
{
    static const struct unwind_rule unmapped = {RULE_GIVE_UP, .gap = GAP_UNMAPPED};
    struct site *site = &sites->table.items[id];
    if (unlikely(!site->rule))
        site->rule =
            site->key.role == SITE_UNMAPPED
                ? &unmapped
                : object_unwind_rule(site->key.object, site->key.offset, site->key.jit_load);
    return site->rule;
}

const struct site *sites_with_symbol(struct sites *sites, u32 id)
{
    struct site *site = &sites->table.items[id];
    if (unlikely(!site->has_symbol) && site->key.role == SITE_EXACT) {
        site->symbol = object_symbol(site->key.object, site->key.offset);
        site->starts_symbol = !site->key.offset ||
                              site->symbol != object_symbol(site->key.object, site->key.offset - 1);
    }
    site->has_symbol = true;
    return site;
}
