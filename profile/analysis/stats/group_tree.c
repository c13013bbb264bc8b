#include "profile/analysis/stats/group_tree.h"

/* A cached row, which is valid only for the rooted group that it was found for. */
struct cached_row {
    const struct rooted_group *group;
    u32 row;
};

/* A stack on the path to the current one, and the node where its frames end. */
struct placed_stack {
    u32 stack, node;
};

struct builder {
    struct group_tree *tree;
    const struct stats_rows *rows;
    const struct rooted_group *group;
    struct cached_row *cached_rows; /* by frame group */
    VEC(struct placed_stack) path;
    VEC(u32) to_place; /* stacks, innermost first */
};

static u32 row_of(struct builder *self, u32 frame_group)
{
    struct cached_row *cached = &self->cached_rows[frame_group];
    struct stats_row row = {.context_group = self->group->key.context_group,
                            .frame_group = frame_group};
    if (cached->group != self->group)
        *cached =
            (struct cached_row){.group = self->group, .row = table_find(&self->rows->list, &row)};
    return cached->row;
}

static u32 push_location(struct builder *self, u32 node, u32 location)
{
    const struct groups *groups = self->rows->groups;
    struct prefix_tree *chains = &self->tree->chains;
    for (u32 i = groups->first_frame[location]; i < groups->first_frame[location + 1]; i++) {
        struct grouped_frame frame = groups->location_frames.items[i];
        u32 row = row_of(self, frame.group);
        if (!frame.merges || chains->nodes.items[node].value != row)
            node = prefix_tree_child(chains, node, row);
    }
    return node;
}

/* Most of a stack is shared with the one before it, so only the rest is looked up. */
static u32 place_stack(struct builder *self, u32 stack)
{
    const struct tree_node *stacks = self->rows->profile->stacks.nodes.items;
    while (stack != vec_last(&self->path)->stack) {
        if (stack < vec_last(&self->path)->stack) {
            self->path.count--;
        } else {
            vec_push(&self->to_place, stack);
            stack = stacks[stack].parent;
        }
    }
    u32 node = vec_last(&self->path)->node;
    while (self->to_place.count) {
        stack = self->to_place.items[--self->to_place.count];
        node = push_location(self, node, stacks[stack].value);
        vec_push(&self->path, {.stack = stack, .node = node});
    }
    return node;
}

static void place_group(struct builder *self, const struct rooted_group *group)
{
    const struct stats_rows *rows = self->rows;
    self->group = group;
    self->path.count = 0;
    u32 root =
        group->key.root == NO_ID ? TREE_ROOT : push_location(self, TREE_ROOT, group->key.root);
    vec_push(&self->path, {.stack = TREE_ROOT, .node = root});
    for (const u32 *row = rows->order + group->first; row < rows->order + group->end; row++)
        self->tree->node_of_profile_row[*row] =
            place_stack(self, rows->profile->rows.items[*row].key.stack);
}

static void build_chains(struct group_tree *tree, const struct stats_rows *rows)
{
    struct builder self = {.tree = tree,
                           .rows = rows,
                           .cached_rows = NEW_ARRAY(struct cached_row, rows->groups->frames.count)};
    vec_foreach (group, &rows->rooted_groups) {
        if (group->first < group->end)
            place_group(&self, group);
    }
    free(self.cached_rows);
    vec_deinit(&self.path);
    vec_deinit(&self.to_place);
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

void group_tree_init(struct group_tree *tree, const struct stats_rows *rows)
{
    *tree = (struct group_tree){.node_of_profile_row = NEW_ARRAY(u32, rows->profile->rows.count)};
    prefix_tree_init(&tree->chains);
    build_chains(tree, rows);

    u32 *marks = NEW_ARRAY(u32, tree->chains.nodes.count);
    for (size_t node = 0; node < tree->chains.nodes.count; node++)
        marks[node] = tree->chains.nodes.items[node].value;
    tree->repeats = count_repeats(&tree->chains, marks, rows->list.count);
    free(marks);
}

void group_tree_deinit(struct group_tree *tree)
{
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
