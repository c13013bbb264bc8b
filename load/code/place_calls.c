#include "load/code/place_calls.h"

#include "base/text.h"
#include "load/perf/stacks/rewrite_stacks.h"
#include "symbolize/disassembly/disassembly.h"
#include "symbolize/naming.h"

struct calling_function {
    u32 raw_frame;
    bool is_listed;
    listed_calls calls;
};

struct placed_call {
    struct placed_call_key {
        u32 caller, callee; /* raw frames */
    } key;
    u32 site; /* a raw frame, or NO_ID */
};

struct placer {
    struct raw_frames *raw_frames;
    TABLE(struct calling_function) functions;
    TABLE(struct placed_call) placed;
};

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

static u32 find_site(struct placer *self, struct placed_call_key key)
{
    struct raw_frame_key caller = *raw_frame_key(self->raw_frames, key.caller),
                         callee = *raw_frame_key(self->raw_frames, key.callee);
    struct calling_function *function = table_entry(&self->functions, &key.caller);
    if (!function->is_listed)
        function->calls = object_list_calls(caller.object, caller.offset);
    function->is_listed = true;
    const struct listed_call *call = find_only_call(
        &function->calls,
        callee.role <= RAW_FRAME_ENTRY ? object_symbol(callee.object, callee.offset) : NULL);
    return call ? raw_frames_intern(self->raw_frames,
                                    (struct raw_frame_key){.object = caller.object,
                                                           .offset = call->end_offset - 1,
                                                           .role = RAW_FRAME_RETURN})
                : NO_ID;
}

static u32 choose_callers(void *context, node_list *nodes, u32 callers, u32 raw_frame)
{
    struct placer *self = context;
    struct tree_node above = nodes->items[callers];
    if (callers == TREE_ROOT ||
        raw_frame_key(self->raw_frames, above.value)->role != RAW_FRAME_ENTRY)
        return callers;
    struct placed_call_key key = {.caller = above.value, .callee = raw_frame};
    size_t known = self->placed.count;
    struct placed_call *placed = table_entry(&self->placed, &key);
    if (self->placed.count > known)
        placed->site = find_site(self, key);
    return placed->site == NO_ID ? callers : add_node(nodes, above.parent, placed->site);
}

static void place_in_aggregator(void *argument)
{
    struct aggregator *aggregator = argument;
    struct placer self = {.raw_frames = &aggregator->builder.raw_frames};
    rewrite_stacks(aggregator, choose_callers, &self);
    vec_foreach (function, &self.functions)
        vec_deinit(&function->calls);
    table_deinit(&self.functions);
    table_deinit(&self.placed);
}

void place_calls(struct workers *workers)
{
    struct job_group group = {0};
    vec_foreach (aggregator, &workers->aggregators) {
        if (workers->options->plan.frames.call_sites && (*aggregator)->builder.has_marks)
            pool_submit(workers->options->pool, &group, place_in_aggregator, *aggregator);
    }
    pool_wait(workers->options->pool, &group);
}
