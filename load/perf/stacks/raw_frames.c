#include "load/perf/stacks/raw_frames.h"

#include "symbolize/jit/jit.h"
#include "symbolize/naming.h"
#include "symbolize/unwind/cfi.h"

void raw_frames_init(struct raw_frames *raw_frames, struct symbolizer *symbolizer,
                     bool keeps_unmapped_addresses)
{
    *raw_frames = (struct raw_frames){
        .symbolizer = symbolizer,
        .keeps_unmapped_addresses = keeps_unmapped_addresses,
        .cache = slots_create(RESOLVED_ADDRESSES * sizeof *raw_frames->cache),
    };
}

void raw_frames_deinit(struct raw_frames *raw_frames)
{
    table_deinit(&raw_frames->table);
    free(raw_frames->cache);
}

void raw_frames_clear_cache(struct raw_frames *raw_frames)
{
    memset(raw_frames->cache, 0, RESOLVED_ADDRESSES * sizeof *raw_frames->cache);
}

u32 raw_frames_intern(struct raw_frames *raw_frames, struct raw_frame_key key)
{
    return table_intern(&raw_frames->table, &key);
}

static bool find_mapped(const struct symbolizer *symbolizer, u32 space, u64 addr,
                        struct raw_frame_key *key)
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
static void resolve_in_kernel(const struct symbolizer *symbolizer, u64 addr,
                              struct raw_frame_key *key)
{
    key->object = symbolizer->kernel;
    key->offset = addr - symbolizer->kernel->bias;
    if (addr < symbolizer->kernel_start || addr >= symbolizer->kernel_end)
        key->cause = CAUSE_UNMAPPED;
}

static void add_to_cache(struct raw_frames *raw_frames, struct resolved_address address)
{
    size_t home = raw_frames_home_slot(address.scope, address.runtime_addr), way = 0;
    while (way < CACHE_WAYS && raw_frames->cache[home ^ way].scope)
        way++;
    raw_frames->cache[home ^ way % CACHE_WAYS] = address;
}

u32 raw_frames_look_up(struct raw_frames *raw_frames, const struct exec_context *exec_context,
                       enum cpu_mode mode, u64 runtime_addr, bool is_return)
{
    const struct symbolizer *symbolizer = raw_frames->symbolizer;
    struct raw_frame_key key = {.role = is_return ? RAW_FRAME_RETURN : RAW_FRAME_EXACT};
    u64 addr = runtime_addr - is_return;
    u32 space = mode == MODE_KERNEL ? exec_context->kernel_space : exec_context->user_space;
    bool is_cached = mode == MODE_USER || mode == MODE_KERNEL;

    if (mode_is_guest(mode)) {
        key.object = mode == MODE_GUEST_KERNEL ? symbolizer->guest_kernel : symbolizer->guest_user;
        key.offset = raw_frames->keeps_unmapped_addresses ? addr : 0;
    } else if (mode == MODE_KERNEL) {
        if (!find_mapped(symbolizer, space, addr, &key))
            resolve_in_kernel(symbolizer, addr, &key);
    } else if (mode != MODE_USER || !find_mapped(symbolizer, space, addr, &key)) {
        key.role = RAW_FRAME_UNMAPPED;
        key.cause = CAUSE_UNMAPPED;
        key.offset = raw_frames->keeps_unmapped_addresses ? runtime_addr : 0;
        is_cached = false;
    } else if (key.object->jit && jit_code_is_timed(key.object->jit)) {
        key.jit_load = jit_code_load_at(key.object->jit, addr, exec_context->time);
        raw_frames->is_uncacheable = true;
        is_cached = false;
    }

    u32 raw_frame = raw_frames_intern(raw_frames, key),
        scope = raw_frames_scope(exec_context, mode, is_return);
    if (is_cached)
        add_to_cache(raw_frames, (struct resolved_address){runtime_addr, scope, raw_frame});
    return raw_frame;
}

const struct unwind_rule *raw_frames_unwind_rule(struct raw_frames *raw_frames, u32 id)
{
    static const struct unwind_rule unmapped = {.kind = RULE_GIVE_UP, .cause = CAUSE_UNMAPPED};
    struct raw_frame *raw_frame = &raw_frames->table.items[id];
    if (unlikely(!raw_frame->rule))
        raw_frame->rule = raw_frame->key.role == RAW_FRAME_UNMAPPED
                              ? &unmapped
                              : object_unwind_rule(raw_frame->key.object, raw_frame->key.offset,
                                                   raw_frame->key.jit_load);
    return raw_frame->rule;
}

const struct raw_frame *raw_frames_with_symbol(struct raw_frames *raw_frames, u32 id)
{
    struct raw_frame *raw_frame = &raw_frames->table.items[id];
    if (unlikely(!raw_frame->has_symbol) && raw_frame->key.role == RAW_FRAME_EXACT) {
        raw_frame->symbol = object_symbol(raw_frame->key.object, raw_frame->key.offset);
        raw_frame->starts_symbol =
            !raw_frame->key.offset ||
            raw_frame->symbol != object_symbol(raw_frame->key.object, raw_frame->key.offset - 1);
    }
    raw_frame->has_symbol = true;
    return raw_frame;
}
