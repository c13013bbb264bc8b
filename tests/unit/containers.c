#include "base/containers/hash_trie.h"
#include "base/containers/interner.h"
#include "base/containers/prefix_tree.h"
#include "base/containers/radix_sort.h"
#include "base/containers/tree_union.h"
#include "base/pool.h"
#include "tests/unit/unit.h"

TEST(a_table_keeps_its_ids_as_it_grows)
{
    struct pair {
        u64 key, value;
    };
    TABLE(struct pair) table = {0};
    for (u64 key = 0; key < 10000; key++)
        table_entry(&table, &(u64){key * 7919})->value += key;
    for (u64 key = 0; key < 10000; key++) {
        assert_int_equal(table_find(&table, &(u64){key * 7919}), key);
        assert_int_equal(table.items[key].value, key);
    }
    assert_int_equal(table_find(&table, &(u64){1}), NO_ID);
    table_deinit(&table);
}

TEST(an_interner_tells_prefixes_apart)
{
    struct interner strings = {0};
    assert_int_equal(intern(&strings, "ab"), 0);
    assert_int_equal(intern(&strings, ""), 1);
    assert_int_equal(intern_bytes(&strings, "abc", 1), 2);
    assert_int_equal(intern_bytes(&strings, "abc", 2), 0);
    assert_string_equal(interned(&strings, 2), "a");
    interner_deinit(&strings);
}

TEST(a_search_counts_the_items_up_to_a_key)
{
    static const u64 keys[] = {3, 5, 5, 9};
    static const size_t expected[] = {0, 0, 0, 1, 1, 3, 3, 3, 3, 4, 4};
    for (u64 key = 0; key < ARRAY_SIZE(expected); key++)
        assert_int_equal(count_up_to(keys, ARRAY_SIZE(keys), sizeof *keys, key), expected[key]);
}

TEST(a_tree_has_one_node_for_each_path)
{
    struct prefix_tree tree;
    prefix_tree_init(&tree);
    u64 seed = 1;
    for (int path = 0; path < 5000; path++) {
        for (u32 depth = 0, node = TREE_ROOT; depth < 4; depth++) {
            u32 value = next_random(&seed) % 3, child = prefix_tree_child(&tree, node, value);
            assert_int_equal(tree.nodes.items[child].parent, node);
            assert_int_equal(tree.nodes.items[child].value, value);
            node = child;
        }
    }
    assert_int_equal(tree.nodes.count, 1 + 3 + 9 + 27 + 81);
    prefix_tree_deinit(&tree);
}

TEST(what_was_appended_is_found_later)
{
    TABLE(u64) table = {0};
    struct prefix_tree tree, plain;
    prefix_tree_init(&tree);
    prefix_tree_init(&plain);
    u64 seed = 1;
    for (u64 key = 0; key < 3000; key++) {
        bool appends = next_random(&seed) % 4;
        if (appends) {
            table_append(&table, key);
        } else {
            table_index_appended(&table, sizeof key);
            assert_int_equal(table_intern(&table, &key), key);
            assert_int_equal(table_find(&table, &(u64){key / 2}), key / 2);
        }

        u32 count = plain.nodes.count, value = next_random(&seed) % 3;
        u32 parent = count - 1 - next_random(&seed) % MIN(count, 4);
        u32 child = prefix_tree_child(&plain, parent, value);
        assert_int_equal(appends && child == count ? prefix_tree_append(&tree, parent, value)
                                                   : prefix_tree_child(&tree, parent, value),
                         child);
    }
    prefix_tree_index_appended(&tree);
    for (u32 id = 1; id < plain.nodes.count; id++) {
        struct tree_node node = plain.nodes.items[id];
        assert_int_equal(prefix_tree_find(&tree, node.parent, node.value), id);
        assert_int_equal(prefix_tree_find(&tree, id, 3), NO_ID);
    }
    prefix_tree_deinit(&plain);
    prefix_tree_deinit(&tree);
    table_deinit(&table);
}

TEST(a_walk_goes_by_rank_and_can_skip)
{
    struct prefix_tree tree;
    prefix_tree_init(&tree);
    prefix_tree_child(&tree, prefix_tree_child(&tree, TREE_ROOT, 0), 2);
    prefix_tree_child(&tree, prefix_tree_child(&tree, TREE_ROOT, 1), 2);
    struct tree_children children;
    tree_children_init(&children, &tree, (const u32[]){1, 0, 2});

    char steps[16] = {0}, *step = steps;
    struct tree_walk walk;
    for (tree_walk_init(&walk, &children); tree_walk_step(&walk); step++) {
        *step = (walk.leaving ? "abc" : "ABC")[tree.nodes.items[walk.node].value];
        if (*step == 'A')
            tree_walk_skip_children(&walk);
    }
    assert_string_equal(steps, "BCcbAa");
    tree_walk_deinit(&walk);
    tree_children_deinit(&children);
    prefix_tree_deinit(&tree);
}

/* Hangs each node from one of the last few, or sometimes from the root, and merges none. */
static struct tree_node *random_nodes(size_t count, size_t value_count, u64 seed)
{
    struct tree_node *nodes = NEW_ARRAY(struct tree_node, count);
    for (size_t i = 1; i < count; i++) {
        u64 random = XXH3_64bits_withSeed(&i, sizeof i, seed);
        nodes[i].parent = random % 50 ? i - 1 - (random >> 8) % MIN(i, 3) : TREE_ROOT;
        nodes[i].value = (random >> 32) % value_count;
    }
    return nodes;
}

TEST(trees_that_are_added_together_give_what_single_nodes_do)
{
    static const u32 values[] = {7, NO_ID, 3, 7, 0};
    struct pool *pool = pool_create(4);
    struct prefix_tree tree, expected;
    prefix_tree_init(&tree);
    prefix_tree_init(&expected);
    /* The second round is large enough for shards, and the third finds their nodes there. */
    static const size_t sizes[] = {100, 20000, 30000};
    for (size_t round = 0; round < ARRAY_SIZE(sizes); round++) {
        struct tree_source sources[3];
        for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
            sources[i] = (struct tree_source){
                .nodes = random_nodes(sizes[round], ARRAY_SIZE(values), round + i),
                .count = sizes[round],
                .values = values};
        prefix_tree_add_trees(&tree, sources, ARRAY_SIZE(sources), pool);

        for (struct tree_source *source = sources; source < sources + ARRAY_SIZE(sources);
             source++) {
            u32 *ids = NEW_ARRAY(u32, source->count);
            for (size_t i = 1; i < source->count; i++) {
                u32 parent = source->nodes[i].parent, value = values[source->nodes[i].value];
                if (value == NO_ID) {
                    ids[i] = ids[parent];
                    assert_int_equal(source->ids[i], source->ids[parent]);
                    continue;
                }
                ids[i] = prefix_tree_child(&expected, ids[parent], value);
                assert_true(source->ids[parent] < source->ids[i]);
                assert_int_equal(tree.nodes.items[source->ids[i]].parent, source->ids[parent]);
                assert_int_equal(tree.nodes.items[source->ids[i]].value, value);
            }
            free(ids);
            free(source->ids);
            free((void *)source->nodes);
        }
        assert_int_equal(tree.nodes.count, expected.nodes.count);
    }
    prefix_tree_deinit(&tree);
    prefix_tree_deinit(&expected);
    pool_destroy(pool);
}

TEST(a_radix_sort_keeps_equal_keys_in_order)
{
    struct item {
        u64 key;
        size_t arrival;
    };
    /* An odd and an even number of digits that vary, and none. */
    static const u64 masks[] = {0xff0000000000ff01, 0x8000000000000300, 0};
    for (size_t m = 0; m < ARRAY_SIZE(masks); m++) {
        VEC(struct item) items = {0};
        for (size_t i = 0; i < 3000; i++)
            vec_push(&items, {XXH3_64bits(&i, sizeof i) & masks[m], i});
        vec_sort_by_leading_u64(&items);
        vec_foreach (item, &items) {
            assert_int_equal(item->key, XXH3_64bits(&item->arrival, sizeof(size_t)) & masks[m]);
            assert_true(item == items.items || item[-1].key < item->key ||
                        (item[-1].key == item->key && item[-1].arrival < item->arrival));
        }
        vec_deinit(&items);
    }
}

TEST(a_trie_keeps_the_first_item_with_each_key)
{
    enum { COUNT = 1000 };
    static struct hash_trie trie;
    struct trie_node *nodes = NEW_ARRAY(struct trie_node, COUNT);
    for (u64 i = 0; i < COUNT; i++) {
        nodes[i].key = (struct trie_key){i / 10, i % 10};
        assert_null(hash_trie_find(&trie, nodes[i].key));
        assert_ptr_equal(hash_trie_add(&trie, &nodes[i]), &nodes[i]);
    }
    for (size_t i = 0; i < COUNT; i++) {
        assert_ptr_equal(hash_trie_add(&trie, &(struct trie_node){.key = nodes[i].key}), &nodes[i]);
        assert_ptr_equal(hash_trie_find(&trie, nodes[i].key), &nodes[i]);
    }
    free(nodes);
}

static void increment(void *counter)
{
    ++*(int *)counter;
}

TEST(a_pool_runs_each_job_once)
{
    for (unsigned threads = 1; threads <= 4; threads += 3) {
        int counters[500] = {0};
        struct pool *pool = pool_create(threads);
        struct job_group groups[2] = {0};
        for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
            pool_submit(pool, &groups[i % 2], increment, &counters[i]);
        pool_wait(pool, &groups[1]);
        pool_wait(pool, &groups[0]);
        pool_destroy(pool);
        for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
            assert_int_equal(counters[i], 1);
    }
}

GROUP(containers, cmocka_unit_test(a_table_keeps_its_ids_as_it_grows),
      cmocka_unit_test(an_interner_tells_prefixes_apart),
      cmocka_unit_test(a_search_counts_the_items_up_to_a_key),
      cmocka_unit_test(a_tree_has_one_node_for_each_path),
      cmocka_unit_test(what_was_appended_is_found_later),
      cmocka_unit_test(a_walk_goes_by_rank_and_can_skip),
      cmocka_unit_test(trees_that_are_added_together_give_what_single_nodes_do),
      cmocka_unit_test(a_radix_sort_keeps_equal_keys_in_order),
      cmocka_unit_test(a_trie_keeps_the_first_item_with_each_key),
      cmocka_unit_test(a_pool_runs_each_job_once))
