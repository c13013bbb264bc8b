#include "profile/analysis/depth.h"

#include "base/text.h"
#include "profile/row_reader.h"

/*
 * No sampled stack is deeper, so a recording of any length passes. Only the frames beyond this
 * depth count towards the limit.
 */
#define ORDINARY_DEPTH 10000
#define EXCESS_LIMIT 50000000

static u64 excess(u32 depth)
{
    return depth - MIN(depth, ORDINARY_DEPTH);
}

static struct error *too_deep(const struct profile *profile, u32 deepest)
{
    struct out depth = {0};
    text_grouped(&depth, deepest);
    struct error *error =
        error_create(ERROR_INPUT, profile_inputs_name(profile),
                     "the input has too many deep stacks (up to %s frames) to write out in full; "
                     "use `perfconv stats`, or --collapse-recursion",
                     out_string(&depth));
    out_deinit(&depth);
    return error;
}

struct error *profile_check_depth(const struct profile *profile)
{
    u32 *depths = mem_alloc(profile->stacks.nodes.count, sizeof *depths);
    u32 deepest = depths[TREE_ROOT] = 0;
    for (u32 stack = TREE_ROOT + 1; stack < profile->stacks.nodes.count; stack++) {
        u64 depth = depths[profile->stacks.nodes.items[stack].parent];
        depth += profile_leaf(profile, stack)->frame_count;
        depths[stack] = MIN(depth, UINT32_MAX);
        deepest = MAX(deepest, depths[stack]);
    }

    u64 in_rows = 0, in_time = 0;
    if (deepest > ORDINARY_DEPTH) {
        profile_foreach_row (row, profile, NULL)
            in_rows += excess(depths[row->key.stack]);
        vec_foreach (sample, &profile->timeline)
            in_time += excess(depths[sample->key.stack]);
    }
    free(depths);
    return MAX(in_rows, in_time) > EXCESS_LIMIT ? too_deep(profile, deepest) : NULL;
}
