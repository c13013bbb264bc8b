/*
 * Chooses the functions to annotate. A function is a name in an object, so overloads that have one
 * name are one function, as are the real and the inlined instances of it.
 *
 * The result borrows the selections, and refers to their profile by ids. Nothing here fails.
 */
#pragma once

#include "base/pattern.h"
#include "profile/analysis/stats/group_tree.h"
#include "profile/selection.h"

struct function_choice {
    const struct pattern *names; /* unless it is given, any function that has a name and a cost */
    size_t top;                  /* the most to choose, or 0 for all */
    enum cost_kind ranked_by;

    /*
     * Instructions are shown. A function's self cost then includes the code that is inlined in it,
     * and an inlined function is chosen only if `names` asks for it.
     */
    bool by_instruction;
    bool no_inline; /* inlined code counts as part of the real function, at the line of the call */
};

struct chosen_function {
    text_id name;
    u32 object; /* or NO_ID */
};

struct chosen_functions {
    struct function_choice choice;
    const struct profile *profile;

    /* The distinct events, then the divisor and the baseline if there are any. */
    VEC(const struct selection *) selections;
    size_t event_count; /* of those that are neither the divisor nor the baseline */

    VEC(struct chosen_function) list; /* the heaviest first */
    size_t left_out;                  /* how many more match `names`, beyond `top` */

    /*
     * By the profile's function: its index in `list`, or NO_ID. A function of another build in the
     * baseline has the index of its namesake.
     */
    VEC(u32) index_of;

    /* By location: whether it is in a stack or a branch of any of the selections. */
    VEC(bool) is_used;
};

/* Only the first of the `count` selections may have a baseline and a divisor. */
void chosen_functions_init(struct chosen_functions *chosen, const struct selection *selections,
                           size_t count, const struct function_choice *choice);
void chosen_functions_deinit(struct chosen_functions *chosen);

/* How many of a location's frames count as functions. */
static inline u32 chosen_functions_frame_count(const struct chosen_functions *chosen,
                                               const struct location *location)
{
    return chosen->choice.no_inline ? 1 : location->frame_count;
}

/* The index in `list` of a frame's function, or NO_ID. */
static inline u32 chosen_functions_find(const struct chosen_functions *chosen, u32 frame)
{
    u32 function = chosen->profile->frames.items[frame].function;
    return function < chosen->index_of.count ? chosen->index_of.items[function] : NO_ID;
}

/* Returns the used locations whose code is to be shown. The caller frees the array. */
u32 *chosen_functions_locations(const struct chosen_functions *chosen, size_t *count);
