#include "load/perf/stacks/call_placer.h"

#include "base/pool.h"
#include "base/text.h"
#include "symbolize/naming.h"

struct calling_function {
    struct raw_frame_key start;
    bool is_listed;
    listed_calls calls;
};

void call_lists_init(struct call_lists *self)
{
    *self = (struct call_lists){0};
    mutex_init_brief(&self->lock);
}

void call_lists_deinit(struct call_lists *self)
{
    vec_foreach (function, &self->functions)
        vec_deinit(&function->calls);
    table_deinit(&self->functions);
    pthread_mutex_destroy(&self->lock);
}

/* Disassembling is slow, so it is done without the lock, though two threads may then both do it. */
static listed_calls calls_of(struct call_lists *self, const struct raw_frame_key *start)
{
    pthread_mutex_lock(&self->lock);
    u32 id = table_intern(&self->functions, start);
    if (!self->functions.items[id].is_listed) {
        pthread_mutex_unlock(&self->lock);
        listed_calls calls = object_list_calls(start->object, start->offset);
        pthread_mutex_lock(&self->lock);
        if (self->functions.items[id].is_listed)
            vec_deinit(&calls);
        else
            self->functions.items[id] = (struct calling_function){*start, true, calls};
    }
    listed_calls calls = self->functions.items[id].calls;
    pthread_mutex_unlock(&self->lock);
    return calls;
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
static const struct listed_call *find_only_call(const listed_calls *calls, const char *callee)
{
    const struct listed_call *found = NULL;
    vec_foreach (call, calls) {
        if (!callee || !call->symbol || !names_match(call->symbol, callee))
            continue;
        if (found)
            return NULL;
        found = call;
    }
    return found || calls->count != 1 ? found : calls->items;
}

static u32 find_site(struct call_placer *self, struct placed_call_key key)
{
    struct raw_frame_key caller = *raw_frame_key(self->raw_frames, key.caller),
                         callee = *raw_frame_key(self->raw_frames, key.callee);
    listed_calls calls = calls_of(self->lists, &caller);
    const struct listed_call *call = find_only_call(
        &calls,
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
