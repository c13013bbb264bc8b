#include "profile/analysis/pruned/tree.h"

#include "profile/analysis/merged_tree.h"

static u32 listed_at(const struct pruned_tree *self, u32 location)
{
    return self->listed_of ? self->listed_of[location] : NO_ID;
}

static int compare_sites(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct pruned_tree_site *x = a, *y = b;
    int order = COMPARE(x->frame, y->frame);
    return order ? order : COMPARE(x->listed, y->listed);
}

static u32 find_site(const struct pruned_tree *self, u32 frame, u32 listed)
{
    return table_find(&self->sites, &(struct pruned_tree_site){.frame = frame, .listed = listed});
}

/* Lists each frame, [pruned], and each listed instruction with its innermost frame, in order. */
static void list_sites(struct pruned_tree *self)
{
    const struct profile *profile = self->profile;
    VEC(struct pruned_tree_site) sites = {0};
    for (u32 frame = 0; frame <= profile->frames.count; frame++)
        vec_push(&sites, {.frame = frame, .listed = NO_ID});
    for (u32 id = 0; id < profile_location_count(profile); id++) {
        const struct location *location = profile_location(profile, id);
        if (listed_at(self, id) != NO_ID)
            vec_push(&sites, {.frame = location->frames[location->frame_count - 1],
                              .listed = listed_at(self, id)});
    }
    vec_sort(&sites, compare_sites, NULL);
    vec_foreach (site, &sites)
        table_intern(&self->sites, site);
    vec_deinit(&sites);
}

/*
 * Copies the profile's stacks. Where one calls from a listed instruction, the number of locations
 * is added to its location.
 */
static void mark_listed_calls(const struct pruned_tree *self, struct prefix_tree *marked)
{
    const struct prefix_tree *stacks = &self->profile->stacks;
    vec_reserve(&marked->nodes, stacks->nodes.count);
    vec_foreach (stack, &stacks->nodes) {
        vec_push(&marked->nodes, *stack);
        if (stack->parent == NO_ID || stack->parent == TREE_ROOT)
            continue;
        u32 caller = stacks->nodes.items[stack->parent].value;
        if (listed_at(self, caller) != NO_ID)
            marked->nodes.items[stack->parent].value =
                caller + profile_location_count(self->profile);
    }
}

static void merge_stacks(struct pruned_tree *self, struct pool *pool)
{
    const struct profile *profile = self->profile;
    struct prefix_tree marked = {0};
    if (self->listed_of)
        mark_listed_calls(self, &marked);
    size_t locations = profile_location_count(profile);
    struct tree_subset subset;
    tree_subset_init_whole(&subset, self->listed_of ? &marked : &profile->stacks, 2 * locations);

    struct value_runs runs;
    value_runs_init(&runs, 2 * locations);
    for (u32 value = 0; value < 2 * locations; value++) {
        if (!subset.values[value])
            continue;
        const struct location *location = profile_location(profile, value % locations);
        u32 listed = value < locations ? NO_ID : listed_at(self, value - locations);
        value_runs_begin(&runs, value);
        for (u32 i = 0; i < location->frame_count; i++)
            value_runs_add(&runs, find_site(self, location->frames[i],
                                            i + 1 == location->frame_count ? listed : NO_ID));
    }
    struct merged_tree merged;
    merged_tree_init(&merged, &subset, &runs, pool);
    self->whole = merged.tree;
    self->node_of = merged.node_of;
    value_runs_deinit(&runs);
    tree_subset_deinit(&subset);
    prefix_tree_deinit(&marked);
}

static void begin(struct pruned_tree *self, const struct profile *profile, const u32 *listed_of)
{
    *self = (struct pruned_tree){
        .contexts = profile_sort_contexts(profile),
        .rank_of = NEW_ARRAY(u32, profile->contexts.count),
        .profile = profile,
        .listed_of = listed_of,
    };
    for (u32 rank = 0; rank < profile->contexts.count; rank++)
        self->rank_of[self->contexts[rank]] = rank;
}

void pruned_tree_init(struct pruned_tree *self, const struct profile *profile, const u32 *listed_of,
                      struct pool *pool)
{
    begin(self, profile, listed_of);
    list_sites(self);
    merge_stacks(self, pool);
}

void pruned_tree_init_flat(struct pruned_tree *self, const struct profile *profile,
                           const u32 *listed_of)
{
    begin(self, profile, listed_of);
    self->node_of = NEW_ARRAY(u32, profile->stacks.nodes.count);
    vec_push(&self->nodes, {.listed = NO_ID});
}

void pruned_tree_deinit(struct pruned_tree *self)
{
    vec_deinit(&self->nodes);
    table_deinit(&self->losses);
    free(self->contexts);
    free(self->node_of);
    free(self->rank_of);
    prefix_tree_deinit(&self->whole);
    table_deinit(&self->sites);
}
