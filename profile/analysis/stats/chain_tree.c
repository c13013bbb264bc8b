#include "profile/analysis/stats/chain_tree.h"

/* Consecutive frames of one row. */
struct run {
    u32 row, length;
    u32 node; /* that of its outermost frame */
};

struct path {
    VEC(struct run) runs; /* from the leaf to the root */
    struct weight weight;
};

/* Some of the paths, heaviest first, which agree in all runs before `at`. */
struct branch {
    const struct path *paths[HEAVIEST_CHAINS];
    size_t count;
    size_t at;
    struct weight weight;
};

static void find_runs(struct path *path, const struct stats *stats, u32 leaf)
{
    const struct tree_node *nodes = stats->tree.chains.nodes.items;
    for (u32 node = leaf; node != TREE_ROOT; node = nodes[node].parent) {
        if (!path->runs.count || vec_last(&path->runs)->row != nodes[node].value)
            vec_push(&path->runs, {.row = nodes[node].value});
        vec_last(&path->runs)->length++;
        vec_last(&path->runs)->node = node;
    }
}

/* Counts from the root. Past the leaf, the run's row is NO_ID. */
static struct run run_at(const struct path *path, size_t at)
{
    return at < path->runs.count ? path->runs.items[path->runs.count - 1 - at]
                                 : (struct run){.row = NO_ID};
}

static bool paths_agree(const struct path *a, const struct path *b, size_t at)
{
    return run_at(a, at).row == run_at(b, at).row && run_at(a, at).length == run_at(b, at).length;
}

static bool is_shared(const struct branch *branch, size_t at)
{
    for (size_t i = 1; i < branch->count; i++) {
        if (!paths_agree(branch->paths[0], branch->paths[i], at))
            return false;
    }
    return at < branch->paths[0]->runs.count;
}

/* Divides a branch by its paths' next runs, heaviest first. Returns the number of parts. */
static size_t fork_branch(const struct branch *branch, const struct selection *selection,
                          struct branch *parts)
{
    size_t count = 0;
    for (size_t i = 0; i < branch->count; i++) {
        struct branch *part = parts;
        while (part < parts + count && !paths_agree(part->paths[0], branch->paths[i], branch->at))
            part++;
        if (part == parts + count)
            parts[count++] = (struct branch){.at = branch->at};
        part->paths[part->count++] = branch->paths[i];
        weight_add(&part->weight, branch->paths[i]->weight);
        for (; part > parts && selection_value(selection, part->weight) >
                                   selection_value(selection, part[-1].weight);
             part--) {
            struct branch lighter = part[-1];
            part[-1] = *part;
            *part = lighter;
        }
    }
    return count;
}

/* Each fork takes at least one path away, so the recursion is less than HEAVIEST_CHAINS deep. */
static void add_branch(struct chain_tree *tree, const struct selection *selection,
                       struct branch branch, u32 depth, unsigned open)
{
    bool is_first = true;
    do {
        struct run run = run_at(branch.paths[0], branch.at++);
        vec_push(&tree->lines, {.row = run.row,
                                .repeats = run.length,
                                .depth = depth,
                                .open = open,
                                .starts_branch = is_first,
                                .weight = branch.weight});
        is_first = false;
    } while (is_shared(&branch, branch.at));

    struct branch parts[HEAVIEST_CHAINS];
    size_t count = fork_branch(&branch, selection, parts);
    for (size_t i = 0; count > 1 && i < count; i++)
        add_branch(tree, selection, parts[i], depth + 1, open | (i + 1 < count ? BIT(depth) : 0));
}

/* Moves the branch on to the last start-up frame, such as `main`, which stays as the root. */
static size_t skip_startup(struct branch *branch, const struct selection *selection,
                           const struct weight *subtrees, u32 row)
{
    const struct path *path = branch->paths[0];
    u64 whole = selection_value(selection, subtrees[run_at(path, 0).node]);
    size_t frames = 0;
    for (; is_shared(branch, branch->at) && is_shared(branch, branch->at + 1); branch->at++) {
        struct run own = run_at(path, branch->at), next = run_at(path, branch->at + 1);
        if (own.row == row || next.row == row ||
            selection_value(selection, subtrees[next.node]) <= whole / 2)
            break;
        frames += own.length;
    }
    return frames;
}

void chain_tree_init(struct chain_tree *tree, const struct stats *stats,
                     const struct callers_callees *graph, const struct row_calls *calls, u32 row)
{
    *tree = (struct chain_tree){0};
    struct path paths[HEAVIEST_CHAINS] = {0};
    struct branch all = {.count = calls->chain_count};
    for (size_t i = 0; i < all.count; i++) {
        const struct heavy_chain *chain = &graph->chains.items[calls->chains[i]];
        find_runs(&paths[i], stats, chain->node);
        paths[i].weight = chain->weight;
        all.paths[i] = &paths[i];
    }
    if (all.count)
        tree->startup_frames = skip_startup(&all, stats->selection, graph->subtrees, row);

    struct branch roots[HEAVIEST_CHAINS];
    size_t root_count = fork_branch(&all, stats->selection, roots);
    for (size_t i = 0; i < root_count; i++)
        add_branch(tree, stats->selection, roots[i], 0, 0);
    for (size_t i = 0; i < all.count; i++)
        vec_deinit(&paths[i].runs);
}

void chain_tree_deinit(struct chain_tree *tree)
{
    vec_deinit(&tree->lines);
}
