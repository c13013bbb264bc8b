#include "profile/analysis/stats/group_tree.h"

/* The contexts that have the same group and the same root, so that their stacks can share nodes. */
struct rooted_group {
    u32 context_group, root;
};

/* A cached id, which is valid only for the rooted group that it was computed for. */
struct cached_id {
    u32 rooted_plus_one, id;
};

struct builder {
    struct group_tree *tree;
    const struct profile *profile;
    const struct groups *groups;
    TABLE(struct rooted_group) rooted_groups;
    u32 *rooted_group_of;           /* by context */
    struct cached_id *cached_rows;  /* by frame group */
    struct cached_id *cached_nodes; /* by stack */
    VEC(u32) path;
};

static u32 row_of(struct builder *self, u32 rooted, u32 group)
{
    struct cached_id *cached = &self->cached_rows[group];
    struct stats_row row = {.context_group = self->rooted_groups.items[rooted].context_group,
                            .frame_group = group};
    if (cached->rooted_plus_one != rooted + 1)
        *cached = (struct cached_id){.rooted_plus_one = rooted + 1,
                                     .id = table_intern(&self->tree->rows, &row)};
    return cached->id;
}

static u32 push_location(struct builder *self, u32 rooted, u32 node, u32 location)
{
    const struct groups *groups = self->groups;
    struct prefix_tree *chains = &self->tree->chains;
    for (u32 i = groups->first_frame[location]; i < groups->first_frame[location + 1]; i++) {
        struct grouped_frame frame = groups->location_frames.items[i];
        u32 row = row_of(self, rooted, frame.group);
        if (!frame.merges || chains->nodes.items[node].value != row)
            node = prefix_tree_child(chains, node, row);
    }
    return node;
}

/* Most of a stack is shared with one seen before, so only the rest is looked up. */
static u32 place_profile_row(struct builder *self, const struct row_key *row)
{
    const struct tree_node *stacks = self->profile->stacks.nodes.items;
    u32 rooted = self->rooted_group_of[row->context], root = self->rooted_groups.items[rooted].root,
        stack = row->stack;
    for (; stack != TREE_ROOT && self->cached_nodes[stack].rooted_plus_one != rooted + 1;
         stack = stacks[stack].parent)
        vec_push(&self->path, stack);

    u32 node = stack != TREE_ROOT ? self->cached_nodes[stack].id
               : root != NO_ID    ? push_location(self, rooted, TREE_ROOT, root)
                                  : TREE_ROOT;
    while (self->path.count) {
        stack = self->path.items[--self->path.count];
        node = push_location(self, rooted, node, stacks[stack].value);
        self->cached_nodes[stack] = (struct cached_id){.rooted_plus_one = rooted + 1, .id = node};
    }
    return node;
}

/*
 * Sorts the profile's rows by rooted group, with a counting sort, so that cached ids are reused as
 * much as possible.
 */
static u32 *rows_by_rooted_group(const struct builder *self)
{
    const struct row *rows = self->profile->rows.items;
    size_t count = self->profile->rows.count;
    u32 *next = NEW_ARRAY(u32, self->rooted_groups.count + 1), *order = NEW_ARRAY(u32, count);
    for (size_t i = 0; i < count; i++)
        next[self->rooted_group_of[rows[i].key.context] + 1]++;
    for (size_t rooted = 1; rooted < self->rooted_groups.count; rooted++)
        next[rooted] += next[rooted - 1];
    for (size_t i = 0; i < count; i++)
        order[next[self->rooted_group_of[rows[i].key.context]]++] = i;
    free(next);
    return order;
}

static void build_chains(struct group_tree *tree, const struct profile *profile,
                         const struct groups *groups, const u32 *context_group_of)
{
    struct builder self = {
        .tree = tree,
        .profile = profile,
        .groups = groups,
        .rooted_group_of = NEW_ARRAY(u32, profile->contexts.count),
        .cached_rows = NEW_ARRAY(struct cached_id, groups->frames.count),
        .cached_nodes = NEW_ARRAY(struct cached_id, profile->stacks.nodes.count),
    };
    vec_reserve(&self.rooted_groups, profile->contexts.count);
    for (u32 i = 0; i < profile->contexts.count; i++)
        self.rooted_group_of[i] = table_intern(
            &self.rooted_groups, &(struct rooted_group){.context_group = context_group_of[i],
                                                        .root = profile_root(profile, i)});
    u32 *order = rows_by_rooted_group(&self);
    for (const u32 *row = order; row < order + profile->rows.count; row++)
        tree->node_of_profile_row[*row] = place_profile_row(&self, &profile->rows.items[*row].key);

    free(order);
    table_deinit(&self.rooted_groups);
    free(self.rooted_group_of);
    free(self.cached_rows);
    free(self.cached_nodes);
    vec_deinit(&self.path);
}

u32 *count_repeats(const struct prefix_tree *tree, const u32 *marks, size_t mark_count)
{
    u32 *repeats = NEW_ARRAY(u32, tree->nodes.count), *on_path = NEW_ARRAY(u32, mark_count);
    struct tree_children children;
    struct tree_walk walk;
    tree_children_init(&children, tree, NULL);
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        u32 mark = marks[walk.node];
        if (mark != NO_ID && walk.leaving)
            on_path[mark]--;
        else if (mark != NO_ID)
            repeats[walk.node] = on_path[mark]++;
    }
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
    free(on_path);
    return repeats;
}

void group_tree_init(struct group_tree *tree, const struct profile *profile,
                     const struct groups *groups, const u32 *context_group_of)
{
    *tree = (struct group_tree){.node_of_profile_row = NEW_ARRAY(u32, profile->rows.count)};
    prefix_tree_init(&tree->chains);
    build_chains(tree, profile, groups, context_group_of);

    u32 *rows = NEW_ARRAY(u32, tree->chains.nodes.count);
    for (size_t node = 0; node < tree->chains.nodes.count; node++)
        rows[node] = tree->chains.nodes.items[node].value;
    tree->repeats = count_repeats(&tree->chains, rows, tree->rows.count);
    free(rows);
}

void group_tree_deinit(struct group_tree *tree)
{
    table_deinit(&tree->rows);
    prefix_tree_deinit(&tree->chains);
    free(tree->node_of_profile_row);
    free(tree->repeats);
}

struct weight *group_tree_weigh(const struct group_tree *tree, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct weight *weights = NEW_ARRAY(struct weight, tree->chains.nodes.count);
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (selection_has(selection, &profile->rows.items[i].key))
            weight_add(&weights[tree->node_of_profile_row[i]], profile->rows.items[i].weight);
    }
    return weights;
}

struct cost *group_tree_costs(const struct group_tree *tree, const struct selection *selection)
{
    const struct tree_node *nodes = tree->chains.nodes.items;
    struct cost *costs = NEW_ARRAY(struct cost, tree->rows.count);
    struct weight *weights = group_tree_weigh(tree, selection);
    for (size_t node = 1; node < tree->chains.nodes.count; node++)
        weight_add(&costs[nodes[node].value].of[COST_SELF], weights[node]);
    weights_sum_subtrees(weights, &tree->chains);
    for (size_t node = 1; node < tree->chains.nodes.count; node++) {
        if (!tree->repeats[node])
            weight_add(&costs[nodes[node].value].of[COST_TOTAL], weights[node]);
    }
    free(weights);
    return costs;
}
