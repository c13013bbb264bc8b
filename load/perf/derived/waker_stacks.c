#include "load/perf/derived/waker_stacks.h"

#include "base/text.h"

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

static bool is_in_kernel(const struct profile *profile, u32 location)
{
    return profile->functions.items[profile_real_function(profile, location)].kind == CODE_KERNEL;
}

u32 waker_stacks_join(struct waker_stacks *self, struct profile *profile, u32 waiting_stack,
                      u32 waker_stack, const char *comm)
{
    struct prefix_tree *tree = &profile->stacks;
    u32 stack =
        prefix_tree_child(tree, waiting_stack, add_named(profile, SEPARATOR_NAME, CODE_USER));
    for (u32 node = waker_stack; node != TREE_ROOT; node = tree->nodes.items[node].parent) {
        u32 location = tree->nodes.items[node].value;
        if (!comm && !is_in_kernel(profile, location))
            break;
        for (u32 i = profile_location(profile, location)->frame_count; i > 0; i--)
            stack = prefix_tree_child(tree, stack, add_waker_frame(self, profile, location, i - 1));
    }
    return prefix_tree_child(tree, stack,
                             add_named(profile, comm ? comm : INTERRUPT_NAME, CODE_WAKER));
}

static u32 without_user_frames(struct profile *profile, u32 stack)
{
    struct prefix_tree *tree = &profile->stacks;
    VEC(u32) locations = {0};
    for (u32 node = stack;
         node != TREE_ROOT && is_in_kernel(profile, tree->nodes.items[node].value);
         node = tree->nodes.items[node].parent)
        vec_push(&locations, tree->nodes.items[node].value);
    u32 kept = TREE_ROOT;
    while (locations.count)
        kept = prefix_tree_child(tree, kept, locations.items[--locations.count]);
    vec_deinit(&locations);
    return kept;
}

u32 profile_add_waker(struct profile *profile, u32 stack, const raw_label_list *labels)
{
    struct waker waker = {.stack = stack, .comm = NO_ID, .pid = -1, .tid = -1};
    if (!labels) {
        waker.stack = without_user_frames(profile, stack);
        return table_intern(&profile->wakers, &waker);
    }
    waker.comm = profile_intern(profile, labels->items->text);
    vec_foreach (label, labels) {
        if (text_equal(label->key, PID_KEY))
            waker.pid = (i32)label->number;
        if (text_equal(label->key, TID_KEY))
            waker.tid = (i32)label->number;
    }
    return table_intern(&profile->wakers, &waker);
}
