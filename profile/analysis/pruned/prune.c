#include "profile/analysis/pruned/prune.h"

#include "profile/analysis/merged_tree.h"
#include "profile/analysis/pruned/losses.h"
#include "profile/row_reader.h"

/*
 * The score of one event's whole weight. Scores are integers, so their sum does not depend on
 * order.
 */
#define WHOLE_SCORE 0x1p40

void tree_scores_init(struct tree_scores *self, const struct pruned_tree *tree,
                      const struct timeline *timeline)
{
    const struct profile *profile = tree->profile;
    const u32 *node_of = tree->node_of;
    size_t count = tree->whole.nodes.count;
    u64 *scores = NEW_ARRAY(u64, count);
    profile_foreach_row (row, profile, NULL) {
        u64 whole = MAX(profile->events.items[row->key.event].kept.period, 1);
        scores[node_of[row->key.stack]] +=
            1 + (u64)(WHOLE_SCORE * (double)row->weight.period / (double)whole);
    }
    vec_foreach (sample, &timeline->samples) {
        scores[node_of[sample->key.stack]]++;
        if (sample->waker_plus_one)
            scores[node_of[profile->wakers.items[sample->waker_plus_one - 1].stack]]++;
    }

    *self = (struct tree_scores){.of_node = scores, .is_leaf = NEW_ARRAY(bool, count)};
    for (size_t node = 0; node < count; node++)
        self->is_leaf[node] = scores[node] > 0;
    for (size_t node = count - 1; node > TREE_ROOT; node--) {
        scores[tree->whole.nodes.items[node].parent] += scores[node];
        self->scored += scores[node] > 0;
    }
    self->scored += scores[TREE_ROOT] > 0;
}

void tree_scores_deinit(struct tree_scores *self)
{
    free(self->of_node);
    free(self->is_leaf);
}

/* The lowest threshold that at most `limit` scores exceed. It is found a byte at a time. */
static u64 find_threshold(const u64 *scores, size_t count, size_t limit)
{
    u64 threshold = 0;
    for (int shift = 56; shift >= 0; shift -= 8) {
        if (!(scores[TREE_ROOT] >> shift))
            continue;
        size_t counts[UINT8_MAX + 1] = {0}, byte = UINT8_MAX;
        for (size_t i = 0; i < count; i++) {
            if ((scores[i] ^ threshold) >> shift <= UINT8_MAX)
                counts[(u8)(scores[i] >> shift)]++;
        }
        for (; byte && counts[byte] <= limit; byte--)
            limit -= counts[byte];
        threshold |= (u64)byte << shift;
    }
    return threshold;
}

/* What survives of the whole tree under one threshold. */
struct pruning {
    const u64 *scores;
    const bool *is_leaf;
    u64 threshold;
    struct prefix_tree kept;
    u32 *new_nodes; /* by node of the whole tree that survives or is a leaf */
};

/*
 * A stack that ends deep in a pruned subtree gets a new path: its nearest ancestor that survives,
 * [pruned], and its leaf. Returns how many leaves were copied before there were `limit` nodes.
 */
static size_t copy_survivors(const struct pruned_tree *self, struct pruning *pruning, size_t limit)
{
    const struct tree_node *nodes = self->whole.nodes.items;
    struct prefix_tree *kept = &pruning->kept;
    u32 mark = self->sites.count - 1;
    u32 anchor = TREE_ROOT, marked = NO_ID; /* `marked` is the anchor's child [pruned] */
    size_t leaves = 0;
    prefix_tree_deinit(kept);
    prefix_tree_init(kept);
    memset(pruning->new_nodes, 0, self->whole.nodes.count * sizeof *pruning->new_nodes);
    for (u32 node = 1; node < self->whole.nodes.count && kept->nodes.count < limit; node++) {
        u32 parent = nodes[node].parent;
        bool has_parent = parent == TREE_ROOT || pruning->scores[parent] > pruning->threshold;
        /* The nodes of a pruned subtree follow its top, and share its anchor. */
        if (has_parent && anchor != pruning->new_nodes[parent]) {
            anchor = pruning->new_nodes[parent];
            marked = NO_ID;
        }
        if (pruning->scores[node] <= pruning->threshold && !pruning->is_leaf[node])
            continue;
        if (!has_parent && marked == NO_ID)
            marked = prefix_tree_child(kept, anchor, mark);
        pruning->new_nodes[node] =
            prefix_tree_child(kept, has_parent ? anchor : marked, nodes[node].value);
        leaves += pruning->is_leaf[node];
    }
    return leaves;
}

/*
 * Half of the limit is first left for the new paths, and then more until they fit. However much is
 * pruned, each site may still be a leaf, with and without [pruned] above it.
 */
static void choose_survivors(const struct pruned_tree *self, struct pruning *pruning, size_t limit)
{
    size_t room = limit + 2 * self->sites.count + 1, leaves = 0;
    for (size_t node = 1; node < self->whole.nodes.count; node++)
        leaves += pruning->is_leaf[node];

    /* The root's score comes first. Each try needs only the scores that survived the one before. */
    VEC(u64) heaviest = {0};
    pruning->threshold = find_threshold(pruning->scores, self->whole.nodes.count, limit / 2);
    for (size_t node = 0; node < self->whole.nodes.count; node++) {
        if (pruning->scores[node] > pruning->threshold)
            vec_push(&heaviest, pruning->scores[node]);
    }
    while (heaviest.count) {
        size_t copied = copy_survivors(self, pruning, room);
        if (copied == leaves)
            break;
        size_t survivors = MIN(heaviest.count / 2, (u64)heaviest.count * copied / leaves);
        pruning->threshold = find_threshold(heaviest.items, heaviest.count, survivors);
        survivors = 0;
        vec_foreach (score, &heaviest) {
            if (*score > pruning->threshold)
                heaviest.items[survivors++] = *score;
        }
        heaviest.count = survivors;
    }
    if (!heaviest.count)
        copy_survivors(self, pruning, SIZE_MAX);
    vec_deinit(&heaviest);
}

static void renumber_stacks(struct pruned_tree *self, const u32 *new_nodes)
{
    for (size_t stack = 1; stack < self->profile->stacks.nodes.count; stack++)
        self->node_of[stack] = new_nodes[self->node_of[stack]];
}

/* Puts a smaller tree in the place of the whole one. */
static void prune(struct pruned_tree *self, const u64 *scores, const bool *is_leaf, size_t limit,
                  struct pool *pool)
{
    struct pruning pruning = {
        .scores = scores, .is_leaf = is_leaf, .new_nodes = NEW_ARRAY(u32, self->whole.nodes.count)};
    choose_survivors(self, &pruning, limit);
    pruned_tree_count_losses(self, scores, is_leaf, pruning.threshold, pool);
    renumber_stacks(self, pruning.new_nodes);
    free(pruning.new_nodes);
    prefix_tree_deinit(&self->whole);

    struct tree_subset subset;
    tree_subset_init_whole(&subset, &pruning.kept, self->sites.count);
    struct merged_tree sorted;
    merged_tree_init_sorted(&sorted, &subset, pool);
    self->whole = sorted.tree;
    renumber_stacks(self, sorted.node_of);
    free(sorted.node_of);
    tree_subset_deinit(&subset);
    prefix_tree_deinit(&pruning.kept);
    self->is_pruned = true;
}

/* Lists the nodes that have a score, or all of them if `scores` is NULL. */
static void list_nodes(struct pruned_tree *self, const u64 *scores)
{
    u32 *numbers = NEW_ARRAY(u32, self->whole.nodes.count);
    vec_reserve(&self->nodes, self->whole.nodes.count);
    vec_push(&self->nodes, {.listed = NO_ID});
    for (u32 id = 1; id < self->whole.nodes.count; id++) {
        struct tree_node node = self->whole.nodes.items[id];
        if (scores && !scores[id])
            continue;
        numbers[id] = self->nodes.count;
        vec_push(&self->nodes, {.depth = self->nodes.items[numbers[node.parent]].depth + 1,
                                .frame = self->sites.items[node.value].frame,
                                .listed = self->sites.items[node.value].listed});
    }
    renumber_stacks(self, numbers);
    free(numbers);
}

void pruned_tree_finish(struct pruned_tree *self, const struct tree_scores *scores, size_t limit,
                        struct pool *pool)
{
    if (scores->scored > limit)
        prune(self, scores->of_node, scores->is_leaf, limit, pool);
    list_nodes(self, self->is_pruned ? NULL : scores->of_node);
    prefix_tree_deinit(&self->whole);
}
