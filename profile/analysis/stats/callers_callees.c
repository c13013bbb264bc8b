#include "profile/analysis/stats/callers_callees.h"

struct finder {
    struct callers_callees *found;
    const struct stats *stats;
    const struct prefix_tree *tree;
    struct row_calls **result_of; /* by row; NULL if it was not asked for */
    u32 *ranks;                   /* by row: its rank in order of keys */
};

struct candidate {
    u64 value;
    u32 rank; /* its rank among the call chains, in order of their keys */
    u32 node;
};

static int compare_keys(const void *a, const void *b, void *stats)
{
    return stats_compare_keys(stats, *(const u32 *)a, *(const u32 *)b);
}

static int compare_candidates(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct candidate *x = a, *y = b;
    return x->value != y->value ? COMPARE(y->value, x->value) : COMPARE(x->rank, y->rank);
}

/*
 * Offers a call chain to each row along it. Once enough heavier chains have passed through a node,
 * they have also passed through its ancestors, so no node is visited more than a few times.
 */
static void offer_chain(struct finder *self, struct heavy_chain chain, u8 *passed)
{
    u32 id = self->found->chains.count;
    bool is_taken = false;
    for (u32 node = chain.node; node != TREE_ROOT && passed[node] < HEAVIEST_CHAINS;
         node = self->tree->nodes.items[node].parent) {
        struct row_calls *result = self->result_of[self->tree->nodes.items[node].value];
        passed[node]++;
        if (result && result->chain_count < HEAVIEST_CHAINS && !self->stats->tree.repeats[node]) {
            result->chains[result->chain_count++] = id;
            is_taken = true;
        }
    }
    if (is_taken)
        vec_push(&self->found->chains, chain);
}

static void find_chains(struct finder *self, const struct weight *own)
{
    VEC(struct candidate) candidates = {0};
    struct tree_children children;
    struct tree_walk walk;
    tree_children_init(&children, self->tree, self->ranks);
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        if (!walk.leaving && !weight_is_zero(own[walk.node]))
            vec_push(&candidates, {.value = selection_value(self->stats->selection, own[walk.node]),
                                   .rank = candidates.count,
                                   .node = walk.node});
    }
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);

    u8 *passed = NEW_ARRAY(u8, self->tree->nodes.count);
    vec_sort(&candidates, compare_candidates, NULL);
    vec_foreach (candidate, &candidates)
        offer_chain(self,
                    (struct heavy_chain){.node = candidate->node, .weight = own[candidate->node]},
                    passed);
    free(passed);
    vec_deinit(&candidates);
}

/* For each node, the link from its parent to it, or NO_ID if neither end was asked for. */
static u32 *find_links(struct finder *self)
{
    const struct tree_node *nodes = self->tree->nodes.items;
    u32 *links = NEW_ARRAY(u32, self->tree->nodes.count);
    links[TREE_ROOT] = NO_ID;
    for (size_t node = 1; node < self->tree->nodes.count; node++) {
        struct link_key key = {.caller = nodes[nodes[node].parent].value,
                               .callee = nodes[node].value};
        bool is_wanted =
            key.caller != NO_ID && (self->result_of[key.caller] || self->result_of[key.callee]);
        links[node] = is_wanted ? table_intern(&self->found->links, &key) : NO_ID;
    }
    return links;
}

static void weigh_links(struct finder *self, const struct weight *subtrees)
{
    const struct profile *profile = self->stats->selection->profile;
    u32 *link_of = find_links(self);
    u32 *repeats = count_repeats(self->tree, link_of, self->found->links.count);
    struct link *links = self->found->links.items;
    for (size_t node = 1; node < self->tree->nodes.count; node++) {
        if (link_of[node] != NO_ID && !repeats[node])
            weight_add(&links[link_of[node]].weight, subtrees[node]);
    }
    for (size_t i = 0; self->stats->calls && i < profile->rows.count; i++) {
        u32 link = link_of[self->stats->tree.node_of_profile_row[i]];
        if (link != NO_ID && profile->rows.items[i].key.event == self->stats->calls_event)
            links[link].calls += profile->rows.items[i].weight.period;
    }
    free(link_of);
    free(repeats);
}

static int compare_links(const void *a, const void *b, void *context)
{
    const struct finder *self = context;
    const struct selection *selection = self->stats->selection;
    const struct link *x = a, *y = b;
    int order =
        COMPARE(selection_value(selection, y->weight), selection_value(selection, x->weight));
    order = order ? order : COMPARE(self->ranks[x->key.caller], self->ranks[y->key.caller]);
    return order ? order : COMPARE(self->ranks[x->key.callee], self->ranks[y->key.callee]);
}

static void distribute_links(struct finder *self)
{
    vec_sort(&self->found->links, compare_links, self); /* no lookups from here on */
    vec_foreach (link, &self->found->links) {
        if (weight_is_zero(link->weight) && !link->calls)
            continue; /* only another event has this call */
        if (self->result_of[link->key.callee])
            vec_push(&self->result_of[link->key.callee]->callers, link);
        if (self->result_of[link->key.caller])
            vec_push(&self->result_of[link->key.caller]->callees, link);
    }
}

void callers_callees_init(struct callers_callees *found, const struct stats *stats, const u32 *rows,
                          size_t count)
{
    *found = (struct callers_callees){.row_calls = {.items = NEW_ARRAY(struct row_calls, count),
                                                    .count = count,
                                                    .capacity = count}};
    struct finder self = {
        .found = found,
        .stats = stats,
        .tree = &stats->tree.chains,
        .result_of = NEW_ARRAY(struct row_calls *, stats->rows.list.count),
        .ranks = rank_ids(stats->rows.list.count, compare_keys, stats),
    };
    for (size_t i = 0; i < count; i++)
        self.result_of[rows[i]] = &found->row_calls.items[i];

    struct weight *weights = group_tree_weigh(&stats->tree, stats->selection);
    find_chains(&self, weights);
    weights_sum_subtrees(weights, self.tree);
    weigh_links(&self, weights);
    distribute_links(&self);
    found->subtrees = weights;
    free(self.result_of);
    free(self.ranks);
}

void callers_callees_deinit(struct callers_callees *found)
{
    vec_foreach (result, &found->row_calls) {
        vec_deinit(&result->callers);
        vec_deinit(&result->callees);
    }
    vec_deinit(&found->row_calls);
    table_deinit(&found->links);
    vec_deinit(&found->chains);
    free(found->subtrees);
}

void heavy_chain_rows(const struct heavy_chain *chain, const struct stats *stats, row_list *rows)
{
    const struct tree_node *nodes = stats->tree.chains.nodes.items;
    size_t depth = 0;
    for (u32 node = chain->node; node != TREE_ROOT; node = nodes[node].parent)
        depth++;
    rows->count = 0;
    vec_reserve(rows, depth);
    rows->count = depth;
    for (u32 node = chain->node; node != TREE_ROOT; node = nodes[node].parent)
        rows->items[--depth] = nodes[node].value;
}
