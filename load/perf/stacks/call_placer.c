#include "load/perf/stacks/call_placer.h"

#include "base/pool.h"
#include "base/text.h"
#include "symbolize/naming.h"

struct calling_function {
    struct trie_node node; /* its key is the object's number and the function's offset */
    const struct listed_call *calls;
    size_t call_count;
};

void call_lists_init(struct call_lists *self)
{
    *self = (struct call_lists){0};
    mutex_init_brief(&self->lock);
}

void call_lists_deinit(struct call_lists *self)
{
    arena_deinit(&self->arena);
    pthread_mutex_destroy(&self->lock);
}

/* Disassembling is slow, so it is done without the lock, though two threads may then both do it. */
static const struct calling_function *function_at(struct call_lists *self, struct object *object,
                                                  u64 offset)
{
    struct trie_key key = {object->number, offset};
    struct calling_function *function = hash_trie_find(&self->functions, key);
    if (function)
        return function;

    listed_calls calls = object_list_calls(object, offset);
    pthread_mutex_lock(&self->lock);
    struct calling_function listed = {
        .node.key = key,
        .calls = arena_copy(&self->arena, calls.items, calls.count * sizeof *calls.items),
        .call_count = calls.count};
    function = hash_trie_add(&self->functions, arena_copy(&self->arena, &listed, sizeof listed));
    pthread_mutex_unlock(&self->lock);
    vec_deinit(&calls);
    return function;
}

void call_placer_init(struct call_placer *self, struct raw_frames *raw_frames,
                      struct call_lists *lists)
{
    *self = (struct call_placer){.raw_frames = raw_frames, .lists = lists};
}

void call_placer_deinit(struct call_placer *self)
{
    table_deinit(&self->placed);
}

/* A symbol may have a version after its name, and a stub has "@plt". */
static bool names_match(const char *a, const char *b)
{
    size_t length = strcspn(a, "@");
    return length == strcspn(b, "@") && memcmp(a, b, length) == 0;
}

/*
 * A callee that no call names was reached through a pointer, an IFUNC or a tail call, and then any
 * call may have been the one.
 */
static const struct listed_call *find_only_call(const struct calling_function *caller,
                                                const char *callee)
{
    const struct listed_call *found = NULL;
    for (size_t i = 0; i < caller->call_count; i++) {
        const struct listed_call *call = &caller->calls[i];
        if (!callee || !call->symbol || !names_match(call->symbol, callee))
            continue;
        if (found)
            return NULL;
        found = call;
    }
    return found || caller->call_count != 1 ? found : caller->calls;
}

static u32 find_site(struct call_placer *self, struct placed_call_key key)
{
    struct raw_frame_key caller = *raw_frame_key(self->raw_frames, key.caller),
                         callee = *raw_frame_key(self->raw_frames, key.callee);
    const struct listed_call *call = find_only_call(
        function_at(self->lists, caller.object, caller.offset),
        callee.role <= RAW_FRAME_ENTRY ? object_symbol(callee.object, callee.offset) : NULL);
    return call ? raw_frames_intern(self->raw_frames,
                                    (struct raw_frame_key){.object = caller.object,
                                                           .offset = call->end_offset - 1,
                                                           .role = RAW_FRAME_RETURN})
                : key.caller;
}

u32 call_placer_place(struct call_placer *self, u32 caller, u32 callee)
{
    if (raw_frame_key(self->raw_frames, caller)->role != RAW_FRAME_UNPLACED)
        return caller;
    struct placed_call_key key = {.caller = caller, .callee = callee};
    size_t known = self->placed.count;
    struct placed_call *placed = table_entry(&self->placed, &key);
    if (self->placed.count > known)
        placed->site = find_site(self, key);
    return placed->site;
}
