#include "profile/analysis/merged_tree.h"
#include "tests/unit/unit.h"

#define SOURCE_VALUES 40

/* Runs of up to three values from a few, so that many paths merge, and some runs are empty. */
static void make_runs(struct value_runs *runs, u64 *seed, bool has_root)
{
    value_runs_init(runs, SOURCE_VALUES);
    for (u32 value = 0; value < SOURCE_VALUES; value++) {
        value_runs_begin(runs, value);
        for (u32 left = next_random(seed) % 4; left; left--)
            value_runs_add(runs, next_random(seed) % 5);
    }
    if (has_root) {
        value_runs_begin(runs, NO_ID);
        value_runs_add(runs, 3);
    }
}

static u32 add_run(struct prefix_tree *tree, u32 node, const struct value_runs *runs, u32 start)
{
    for (const u32 *value = &runs->values.items[start]; *value != NO_ID; value++)
        node = prefix_tree_child(tree, node, *value);
    return node;
}

/* Spells out the path of a source node in a tree that merges by hashing. */
static u32 add_path(struct prefix_tree *tree, const struct prefix_tree *source, u32 node,
                    const struct value_runs *runs)
{
    if (node == TREE_ROOT)
        return add_run(tree, TREE_ROOT, runs, runs->root_start);
    struct tree_node last = source->nodes.items[node];
    return add_run(tree, add_path(tree, source, last.parent, runs), runs, runs->starts[last.value]);
}

/* Returns each node's id in `merged`, which must be what a sorted walk of `expected` visits. */
static u32 *check_order(const struct prefix_tree *merged, const struct prefix_tree *expected)
{
    assert_int_equal(merged->nodes.count, expected->nodes.count);
    u32 *ids = NEW_ARRAY(u32, expected->nodes.count), *ends = tree_subtree_ends(merged), next = 1;
    struct tree_children children;
    struct tree_walk walk;
    tree_children_init(&children, expected, (const u32[]){0, 1, 2, 3, 4});
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk);) {
        if (walk.leaving) {
            assert_int_equal(ends[ids[walk.node]], next);
            continue;
        }
        struct tree_node node = expected->nodes.items[walk.node];
        assert_int_equal(merged->nodes.items[next].value, node.value);
        assert_int_equal(merged->nodes.items[next].parent, ids[node.parent]);
        ids[walk.node] = next++;
    }
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
    free(ends);
    return ids;
}

TEST(a_merged_tree_is_the_sorted_tree_of_the_chosen_paths)
{
    for (unsigned threads = 1; threads <= 4; threads++) {
        u64 seed = threads;
        struct prefix_tree source, expected;
        prefix_tree_init(&source);
        while (source.nodes.count < 60000) /* enough for several chunks */
            prefix_tree_child(&source, next_random(&seed) % source.nodes.count,
                              next_random(&seed) % SOURCE_VALUES);
        struct value_runs runs;
        make_runs(&runs, &seed, threads % 2);

        struct tree_subset subset;
        tree_subset_init(&subset, &source, SOURCE_VALUES);
        prefix_tree_init(&expected);
        for (u32 node = 0; node < source.nodes.count; node += 2) {
            tree_subset_choose(&subset, node);
            add_path(&expected, &source, node, &runs);
        }
        tree_subset_finish(&subset);
        struct pool *pool = pool_create(threads);
        struct merged_tree merged;
        merged_tree_init(&merged, &subset, &runs, pool);
        pool_destroy(pool);

        u32 *ids = check_order(&merged.tree, &expected);
        for (u32 node = 0; node < source.nodes.count; node += 2)
            assert_int_equal(merged.node_of[node], ids[add_path(&expected, &source, node, &runs)]);
        free(ids);
        merged_tree_deinit(&merged);
        tree_subset_deinit(&subset);
        value_runs_deinit(&runs);
        prefix_tree_deinit(&expected);
        prefix_tree_deinit(&source);
    }
}

GROUP(merged_tree, cmocka_unit_test(a_merged_tree_is_the_sorted_tree_of_the_chosen_paths))
