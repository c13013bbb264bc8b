#include "profile/analysis/main_object.h"

#include "profile/row_reader.h"

/* Frees `counts`, which is by object. */
static u32 choose_object(const struct profile *profile, u64 *counts)
{
    const struct code_object *objects = profile->objects.items;
    u32 best = 0;
    for (u32 i = 1; i < profile->objects.count; i++) {
        int order = COMPARE(objects[i].is_program, objects[best].is_program);
        if (order > 0 || (order == 0 && counts[i] > counts[best]))
            best = i;
    }
    free(counts);
    return profile->objects.count ? best : NO_ID;
}

u32 profile_main_object(const struct profile *profile, const struct selection *selection)
{
    const struct tree_node *stacks = profile->stacks.nodes.items;
    u32 *owners = mem_alloc(profile->stacks.nodes.count, sizeof *owners);
    owners[TREE_ROOT] = NO_ID;
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++) {
        u32 outer = owners[stacks[stack].parent];
        bool has_program = outer != NO_ID && profile->objects.items[outer].is_program;
        owners[stack] = has_program ? outer : profile_leaf(profile, stack)->object;
    }
    u64 *counts = NEW_ARRAY(u64, profile->objects.count);
    profile_foreach_row (row, profile, selection ? selection->events : NULL) {
        if (owners[row->key.stack] != NO_ID)
            counts[owners[row->key.stack]] += row->weight.samples;
    }
    free(owners);
    return choose_object(profile, counts);
}

u32 selection_main_object_of_branches(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    u64 *counts = NEW_ARRAY(u64, profile->objects.count);
    vec_foreach (edge, &profile->branches.edges) {
        u32 object = profile_location(profile, edge->key.to)->object;
        if (selection->events[edge->key.event] && object != NO_ID)
            counts[object] += edge->counts.entries;
    }
    return choose_object(profile, counts);
}
