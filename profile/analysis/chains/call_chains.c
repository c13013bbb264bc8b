#include "profile/analysis/chains/call_chains.h"

#include "base/containers/radix_sort.h"
#include "profile/analysis/row_stacks.h"

#define FEW_GROUPS 64

/* An array for all nodes is used if there is at least one addition for this many of them. */
#define NODES_PER_ADDITION 8

struct node_weight {
    u64 node;
    struct weight weight;
};

typedef VEC(struct node_weight) node_weights;

/* Sums weights by node, in a time that follows the number of additions and not of nodes. */
struct node_sums {
    struct weight *by_node; /* or NULL */
    size_t node_count;
    node_weights list;
};

/* A node that the selection reaches, and how many of its chains begin with that node's path. */
struct step {
    u32 node, depth;
    u64 count;
};

typedef VEC(struct step) step_list;

void function_stacks_init(struct function_stacks *stacks, const struct profile *profile,
                          const struct ids_by_event *rows, struct pool *pool)
{
    struct tree_subset subset;
    tree_subset_init_from_rows(&subset, profile);

    struct value_runs runs;
    value_runs_init(&runs, profile_location_count(profile));
    for (u32 id = 0; id < profile_location_count(profile); id++) {
        const struct location *location = profile_location(profile, id);
        value_runs_begin(&runs, id);
        for (size_t i = 0; i < location->frame_count && !location->is_cut; i++)
            value_runs_add(&runs, profile->frames.items[location->frames[i]].function);
    }
    merged_tree_init(&stacks->merged, &subset, &runs, pool);
    value_runs_deinit(&runs);
    tree_subset_deinit(&subset);
    stacks->rows = rows;
}

void function_stacks_deinit(struct function_stacks *stacks)
{
    merged_tree_deinit(&stacks->merged);
}

/* A few groups make a small tree, into which hashing is faster than merging. */
static void hash_into_groups(struct merged_tree *merged, const struct prefix_tree *functions,
                             const struct grouping *grouping, struct pool *pool)
{
    struct prefix_tree hashed;
    prefix_tree_init(&hashed);
    u32 *node_of = NEW_ARRAY(u32, functions->nodes.count);
    for (size_t node = 1; node < functions->nodes.count; node++) {
        struct tree_node own = functions->nodes.items[node];
        node_of[node] =
            prefix_tree_child(&hashed, node_of[own.parent], grouping->group_of[own.value]);
    }
    struct tree_subset all;
    tree_subset_init_whole(&all, &hashed, grouping->groups.count);
    merged_tree_init_sorted(merged, &all, pool);
    for (size_t node = 1; node < functions->nodes.count; node++)
        node_of[node] = merged->node_of[node_of[node]];
    free(merged->node_of);
    merged->node_of = node_of;
    tree_subset_deinit(&all);
    prefix_tree_deinit(&hashed);
}

static void merge_into_groups(struct merged_tree *merged, const struct prefix_tree *functions,
                              const struct grouping *grouping, size_t function_count,
                              struct pool *pool)
{
    struct value_runs runs;
    value_runs_init(&runs, function_count);
    for (u32 function = 0; function < function_count; function++) {
        value_runs_begin(&runs, function);
        value_runs_add(&runs, grouping->group_of[function]);
    }
    struct tree_subset all;
    tree_subset_init_whole(&all, functions, function_count);
    merged_tree_init(merged, &all, &runs, pool);
    tree_subset_deinit(&all);
    value_runs_deinit(&runs);
}

void group_stacks_init(struct group_stacks *stacks, const struct function_stacks *functions,
                       const struct grouping *grouping, const struct profile *profile,
                       struct pool *pool)
{
    if (grouping->groups.count <= FEW_GROUPS)
        hash_into_groups(&stacks->merged, &functions->merged.tree, grouping, pool);
    else
        merge_into_groups(&stacks->merged, &functions->merged.tree, grouping,
                          profile->functions.count, pool);
    stacks->functions = functions;
    stacks->ends = tree_subtree_ends(&stacks->merged.tree);

    __auto_type nodes = &functions->merged.tree.nodes;
    u32 *frames = stacks->application_frames = NEW_ARRAY(u32, nodes->count);
    for (size_t node = 1; node < nodes->count; node++)
        frames[node] =
            frames[nodes->items[node].parent] + grouping->is_application[nodes->items[node].value];
}

void group_stacks_deinit(struct group_stacks *stacks)
{
    merged_tree_deinit(&stacks->merged);
    free(stacks->ends);
    free(stacks->application_frames);
}

static struct node_sums node_sums_begin(size_t node_count, size_t additions)
{
    bool is_dense = additions >= node_count / NODES_PER_ADDITION;
    struct node_sums sums = {.by_node = is_dense ? NEW_ARRAY(struct weight, node_count) : NULL,
                             .node_count = node_count};
    vec_reserve(&sums.list, MIN(additions, node_count));
    return sums;
}

static ALWAYS_INLINE void node_sums_add(struct node_sums *sums, u32 node, struct weight weight)
{
    if (node == TREE_ROOT || weight_is_zero(weight))
        return;
    if (sums->by_node)
        weight_add(&sums->by_node[node], weight);
    else
        vec_push(&sums->list, {.node = node, .weight = weight});
}

/* Returns the nodes that have any weight, in order. The root is left out. */
static node_weights node_sums_finish(struct node_sums *sums)
{
    node_weights *list = &sums->list;
    if (sums->by_node) {
        for (size_t node = 1; node < sums->node_count; node++) {
            if (!weight_is_zero(sums->by_node[node]))
                vec_push(list, {.node = node, .weight = sums->by_node[node]});
        }
        free(sums->by_node);
        return *list;
    }
    vec_sort_by_leading_u64(list);
    size_t count = 0;
    vec_foreach (item, list) {
        if (count && list->items[count - 1].node == item->node)
            weight_add(&list->items[count - 1].weight, item->weight);
        else
            list->items[count++] = *item;
    }
    list->count = count;
    return *list;
}

/* Each step is done for the whole group of rows, so that their cache misses overlap. */
static void add_rows(struct node_sums *sums, const struct function_stacks *stacks,
                     const struct profile *profile, const u32 *ids, size_t count)
{
    const struct row *rows = profile->rows.items;
    u32 nodes[ROW_GROUP_SIZE];
    for (size_t i = 0; i < count; i++)
        nodes[i] = stacks->merged.node_of[rows[ids[i]].key.stack];
    for (size_t i = 0; sums->by_node && i < count; i++)
        __builtin_prefetch(&sums->by_node[nodes[i]]);
    for (size_t i = 0; i < count; i++)
        node_sums_add(sums, nodes[i], rows[ids[i]].weight);
}

static node_weights sum_function_stacks(const struct function_stacks *stacks,
                                        const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const u32 *first = stacks->rows->first;
    size_t row_count = profile->compact.list.count;
    for (size_t event = 0; event < profile->events.count; event++)
        row_count += selection->events[event] ? first[event + 1] - first[event] : 0;

    struct node_sums sums = node_sums_begin(stacks->merged.tree.nodes.count, row_count);
    for (size_t event = 0; event < profile->events.count; event++) {
        for (u32 i = first[event]; selection->events[event] && i < first[event + 1];
             i += ROW_GROUP_SIZE)
            add_rows(&sums, stacks, profile, stacks->rows->ids + i,
                     MIN(first[event + 1] - i, ROW_GROUP_SIZE));
    }
    profile_foreach_row_in (row, profile, profile_compact_rows(profile), selection->events)
        node_sums_add(&sums, stacks->merged.node_of[row->key.stack], row->weight);
    return node_sums_finish(&sums);
}

/*
 * Returns the distinct chains, with each one's count as its `samples` and its cost as its `period`.
 * It also adds up the application's share, which only the functions tell.
 */
static node_weights sum_chains(struct chain_counter *counter, const struct group_stacks *stacks,
                               const struct selection *selection)
{
    const struct tree_node *functions = stacks->functions->merged.tree.nodes.items;
    struct branch_counts *application = &counter->report->application;
    node_weights of_functions = sum_function_stacks(stacks->functions, selection);
    struct node_sums sums = node_sums_begin(stacks->merged.tree.nodes.count, of_functions.count);
    vec_foreach (stack, &of_functions) {
        u64 count = MAX(stack->weight.samples, 1), cost = selection_value(selection, stack->weight);
        application->entries += count * stacks->application_frames[stack->node];
        if (counter->grouping->is_application[functions[stack->node].value])
            application->cycles += cost;
        node_sums_add(&sums, stacks->merged.node_of[stack->node],
                      (struct weight){.samples = count, .period = cost});
    }
    vec_deinit(&of_functions);
    return node_sums_finish(&sums);
}

/* Lists the root and the nodes on the chains' paths, depth first. */
static step_list list_steps(const struct group_stacks *stacks, const node_weights *chains)
{
    const struct tree_node *nodes = stacks->merged.tree.nodes.items;
    step_list steps = {0};
    VEC(u32) path = {0}, new_nodes = {0}; /* `path` has indexes into `steps` */
    vec_reserve(&steps, MIN(stacks->merged.tree.nodes.count, NODES_PER_ADDITION * chains->count));
    vec_push(&steps, {.node = TREE_ROOT});
    vec_push(&path, 0);
    for (size_t i = 0; i <= chains->count; i++) {
        u32 node = i < chains->count ? chains->items[i].node : NO_ID;
        for (; path.count > 1 && stacks->ends[steps.items[*vec_last(&path)].node] <= node;
             path.count--)
            steps.items[vec_last(&path)[-1]].count += steps.items[*vec_last(&path)].count;
        if (node == NO_ID)
            break;
        for (u32 known = steps.items[*vec_last(&path)].node; node != known;
             node = nodes[node].parent)
            vec_push(&new_nodes, node);
        while (new_nodes.count) {
            vec_push(&steps, {.node = new_nodes.items[--new_nodes.count], .depth = path.count});
            vec_push(&path, steps.count - 1);
        }
        vec_last(&steps)->count = chains->items[i].weight.samples;
    }
    vec_deinit(&path);
    vec_deinit(&new_nodes);
    return steps;
}

/*
 * A sample of a call stack costs one period whatever its stack, so a curve over samples would be a
 * diagonal. Each distinct chain counts once in it instead.
 */
void count_call_chains(struct chain_counter *counter, const struct group_stacks *stacks,
                       const struct selection *selection)
{
    const struct tree_node *nodes = stacks->merged.tree.nodes.items;
    node_weights chains = sum_chains(counter, stacks, selection);
    step_list steps = list_steps(stacks, &chains);
    for (size_t i = 1; i < steps.count; i++)
        counter->counts[nodes[steps.items[i].node].value].entries += steps.items[i].count;
    vec_foreach (chain, &chains)
        counter->counts[nodes[chain->node].value].cycles += chain->weight.period;
    counter->report->from_call_stacks = true;
    chain_counter_rank(counter);

    const struct step *step = steps.items;
    vec_foreach (chain, &chains) {
        while (step->node != chain->node) {
            step++;
            chain_counter_enter(counter, step->depth, nodes[step->node].value, step->count);
        }
        chain_counter_end(counter, chain->weight.samples, chain->weight.period);
        chain_counter_add_cost(counter, chain->weight.period, 1);
    }
    vec_deinit(&steps);
    vec_deinit(&chains);
}
