/*
 * Turns the stacks of `perf script` text into those of a profile. Objects and frames are named as
 * they would be from the recording, as far as the text allows. Nothing here fails.
 */
#pragma once

#include "load/options.h"
#include "parser/perf_script/script.h"

struct script_stacks {
    struct profile *profile;
    const struct perf_script *script;
    const struct load_options *options;
    u32 *stacks;            /* the profile's, by the script's; TREE_ROOT until it is loaded */
    u32 *lone_locations;    /* ids plus one, by frame, for a frame with nothing inlined into it */
    struct interner groups; /* the runs of entries that make one location with inlined frames */
    VEC(u32) group_locations;
    VEC(u32) frames;
};

/* It borrows all three. The script's input must be the profile's newest. */
void script_stacks_init(struct script_stacks *stacks, struct profile *profile,
                        const struct perf_script *script, const struct load_options *options);
void script_stacks_deinit(struct script_stacks *stacks);

/* The profile's id for one of the script's stacks. An empty stack becomes [unknown]. */
u32 script_stacks_load(struct script_stacks *stacks, u32 stack);
