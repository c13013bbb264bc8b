#include "load/perf/derived/waker_stacks.h"

#define SEPARATOR_NAME "--"
#define INTERRUPT_NAME "[interrupt]"

struct waker_location {
    struct waker_location_key {
        u32 location, frame;
    } key;
    u32 id_plus_one;
};

void waker_stacks_deinit(struct waker_stacks *self)
{
    table_deinit(&self->locations);
}

static u32 add_named(struct profile *profile, const char *name, enum code_kind kind)
{
    text_id text = profile_intern(profile, *name ? name : UNNAMED_THREAD);
    struct function function = {.name = text, .linkage_name = text, .object = NO_ID, .kind = kind};
    u32 frame = profile_add_frame(profile, function, (struct frame){.flags = FRAME_MARKED});
    struct location head = {.object = NO_ID, .cause_object = NO_ID, .frame_count = 1};
    return profile_add_location(profile, &head, &frame);
}

/* Each inlined frame becomes a location of its own, so that they can be reversed too. */
static u32 add_waker_frame(struct waker_stacks *self, struct profile *profile, u32 location,
                           u32 index)
{
    struct waker_location *known =
        table_entry(&self->locations, &(struct waker_location_key){location, index});
    if (!known->id_plus_one) {
        struct location head = *profile_location(profile, location);
        struct frame frame =
            profile->frames.items[profile_location(profile, location)->frames[index]];
        struct function function = profile->functions.items[frame.function];
        function.kind = CODE_WAKER;
        frame.flags = FRAME_MARKED;
        u32 id = profile_add_frame(profile, function, frame);
        head.frame_count = 1;
        known->id_plus_one = profile_add_location(profile, &head, &id) + 1;
    }
    return known->id_plus_one - 1;
}

u32 waker_stacks_join(struct waker_stacks *self, struct profile *profile, u32 waiting_stack,
                      u32 waker_stack, const char *comm)
{
    struct prefix_tree *tree = &profile->stacks;
    u32 stack =
        prefix_tree_child(tree, waiting_stack, add_named(profile, SEPARATOR_NAME, CODE_USER));
    for (u32 node = waker_stack; node != TREE_ROOT; node = tree->nodes.items[node].parent) {
        u32 location = tree->nodes.items[node].value;
        if (!comm &&
            profile->functions.items[profile_real_function(profile, location)].kind != CODE_KERNEL)
            break;
        for (u32 i = profile_location(profile, location)->frame_count; i > 0; i--)
            stack = prefix_tree_child(tree, stack, add_waker_frame(self, profile, location, i - 1));
    }
    return prefix_tree_child(tree, stack,
                             add_named(profile, comm ? comm : INTERRUPT_NAME, CODE_WAKER));
}
