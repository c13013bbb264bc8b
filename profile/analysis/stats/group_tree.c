#include "profile/analysis/stats/group_tree.h"

/* The contexts that have the same group and the same root, so that their stacks can share nodes. */
struct lane {
    u32 slice, root;
};

/* A cached id, which is valid only for the rooted group that it was computed for. */
struct memo {
    u32 lane_plus_one, id;
};

struct builder {
    struct group_tree *tree;
    const struct profile *profile;
    const struct groups *groups;
    TABLE(struct lane) lanes;
    u32 *lane_of;       /* by context */
    struct memo *cells; /* by frame group */
    struct memo *nodes; /* by stack */
    VEC(u32) path;
};

static u32 cell_of(struct builder *self, u32 lane, u32 group)
{
    struct memo *memo = &self->cells[group];
    struct cell cell = {.slice = self->lanes.items[lane].slice, .group = group};
    if (memo->lane_plus_one != lane + 1)
        *memo =
            (struct memo){.lane_plus_one = lane + 1, .id = table_intern(&self->tree->cells, &cell)};
    return memo->id;
}

static u32 push_location(struct builder *self, u32 lane, u32 node, u32 location)
{
    const struct groups *groups = self->groups;
    struct prefix_tree *chains = &self->tree->chains;
    for (u32 i = groups->first_step[location]; i < groups->first_step[location + 1]; i++) {
        struct step step = groups->steps.items[i];
        u32 cell = cell_of(self, lane, step.group);
        if (!step.merges || chains->nodes.items[node].value != cell)
            node = prefix_tree_child(chains, node, cell);
    }
    return node;
}

/* Most of a stack is shared with one seen before, so only the rest is looked up. */
static u32 place_row(struct builder *self, const struct row_key *row)
{
    const struct tree_node *stacks = self->profile->stacks.nodes.items;
    u32 lane = self->lane_of[row->context], root = self->lanes.items[lane].root, stack = row->stack;
    for (; stack != TREE_ROOT && self->nodes[stack].lane_plus_one != lane + 1;
         stack = stacks[stack].parent)
        vec_push(&self->path, stack);

    u32 node = stack != TREE_ROOT ? self->nodes[stack].id
               : root != NO_ID    ? push_location(self, lane, TREE_ROOT, root)
                                  : TREE_ROOT;
    while (self->path.count) {
        stack = self->path.items[--self->path.count];
        node = push_location(self, lane, node, stacks[stack].value);
        self->nodes[stack] = (struct memo){.lane_plus_one = lane + 1, .id = node};
    }
    return node;
}

/*
 * Sorts the profile's rows by rooted group, with a counting sort, so that cached ids are reused as
 * much as possible.
 */
static u32 *rows_by_lane(const struct builder *self)
{
    const struct row *rows = self->profile->rows.items;
    size_t count = self->profile->rows.count;
    u32 *next = NEW_ARRAY(u32, self->lanes.count + 1), *order = NEW_ARRAY(u32, count);
    for (size_t i = 0; i < count; i++)
        next[self->lane_of[rows[i].key.context] + 1]++;
    for (size_t lane = 1; lane < self->lanes.count; lane++)
        next[lane] += next[lane - 1];
    for (size_t i = 0; i < count; i++)
        order[next[self->lane_of[rows[i].key.context]]++] = i;
    free(next);
    return order;
}

static void build_chains(struct group_tree *tree, const struct profile *profile,
                         const struct groups *groups, const u32 *slice_of)
{
    struct builder self = {
        .tree = tree,
        .profile = profile,
        .groups = groups,
        .lane_of = NEW_ARRAY(u32, profile->contexts.count),
        .cells = NEW_ARRAY(struct memo, groups->frames.count),
        .nodes = NEW_ARRAY(struct memo, profile->stacks.nodes.count),
    };
    vec_reserve(&self.lanes, profile->contexts.count);
    for (u32 i = 0; i < profile->contexts.count; i++)
        self.lane_of[i] = table_intern(
            &self.lanes, &(struct lane){.slice = slice_of[i], .root = profile_root(profile, i)});
    u32 *order = rows_by_lane(&self);
    for (const u32 *row = order; row < order + profile->rows.count; row++)
        tree->node_of_row[*row] = place_row(&self, &profile->rows.items[*row].key);

    free(order);
    table_deinit(&self.lanes);
    free(self.lane_of);
    free(self.cells);
    free(self.nodes);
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
                     const struct groups *groups, const u32 *slice_of)
{
    *tree = (struct group_tree){.node_of_row = NEW_ARRAY(u32, profile->rows.count)};
    prefix_tree_init(&tree->chains);
    build_chains(tree, profile, groups, slice_of);

    u32 *cells = NEW_ARRAY(u32, tree->chains.nodes.count);
    for (size_t node = 0; node < tree->chains.nodes.count; node++)
        cells[node] = tree->chains.nodes.items[node].value;
    tree->repeats = count_repeats(&tree->chains, cells, tree->cells.count);
    free(cells);
}

void group_tree_deinit(struct group_tree *tree)
{
    table_deinit(&tree->cells);
    prefix_tree_deinit(&tree->chains);
    free(tree->node_of_row);
    free(tree->repeats);
}

struct weight *group_tree_weigh(const struct group_tree *tree, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct weight *weights = NEW_ARRAY(struct weight, tree->chains.nodes.count);
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (selection_has(selection, &profile->rows.items[i].key))
            weight_add(&weights[tree->node_of_row[i]], profile->rows.items[i].weight);
    }
    return weights;
}

struct cost *group_tree_costs(const struct group_tree *tree, const struct selection *selection)
{
    const struct tree_node *nodes = tree->chains.nodes.items;
    struct cost *costs = NEW_ARRAY(struct cost, tree->cells.count);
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
