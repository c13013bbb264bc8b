#include "exporters/pprof/order.h"

#include "base/containers/radix_sort.h"

u32 *pprof_number_locations(const struct profile *profile, const struct tree_subset *stacks)
{
    size_t count = profile_location_count(profile);
    u64 *uses = NEW_ARRAY(u64, count);
    for (u32 stack = 1; stack < profile->stacks.nodes.count; stack++)
        uses[profile->stacks.nodes.items[stack].value] += stacks->links[stack].size;
    for (size_t i = 0; profile->roots.count && i < profile_all_rows(profile).end; i++) {
        u32 root = profile_root(profile, profile_context_at(profile, i));
        if (root != NO_ID)
            uses[root]++;
    }

    VEC(u64) used = {0};
    for (u32 location = 0; location < count; location++) {
        if (uses[location])
            vec_push(&used, (UINT32_MAX - MIN(uses[location], UINT32_MAX)) << 32 | location);
    }
    free(uses);
    vec_sort_by_leading_u64(&used);
    u32 *ids = NEW_ARRAY(u32, count);
    for (size_t i = 0; i < used.count; i++)
        ids[(u32)used.items[i]] = i + 1;
    vec_deinit(&used);
    return ids;
}

void sorted_rows_init(struct sorted_rows *sorted, const struct profile *profile,
                      struct tree_subset *stacks, struct pool *pool)
{
    struct merged_tree merged;
    merged_tree_init_sorted(&merged, stacks, pool);
    tree_subset_deinit(stacks);
    if (compact_rows_are_many(&profile->compact))
        mem_release_all_free();
    sorted->stacks = merged.tree;

    /* A counting sort: first[N] is the end of N's rows, then steps back over them. */
    size_t count = profile_all_rows(profile).end;
    u32 *first = sorted->first = NEW_ARRAY(u32, merged.tree.nodes.count + 1);
    sorted->positions = mem_alloc(count, sizeof *sorted->positions);
    for (size_t i = 0; i < count; i++)
        first[merged.node_of[profile_stack_at(profile, i)]]++;
    for (size_t node = 1; node <= merged.tree.nodes.count; node++)
        first[node] += first[node - 1];
    for (size_t i = count; i--;)
        sorted->positions[--first[merged.node_of[profile_stack_at(profile, i)]]] = i;
    free(merged.node_of);
}

void sorted_rows_deinit(struct sorted_rows *sorted)
{
    prefix_tree_deinit(&sorted->stacks);
    free(sorted->first);
    free(sorted->positions);
}
