/*
 * A profile's stacks as a tree whose nodes are rows of statistics. Such a row is one group of
 * frames within one group of contexts. Stacks that pass through the same rows merge into one call
 * chain.
 *
 * A row's total counts each stack once, however often the row occurs in it. So the total is the sum
 * of the subtrees of the row's outermost nodes:
 *
 *     main ── f ── g ── f       the second f has one repeat, and adds nothing to f's total
 *         └── g ── f
 *
 * So no whole stack is walked for each row, and the time follows the number of nodes and rows. The
 * tree owns its arrays, and nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/groups.h"
#include "profile/selection.h"

enum cost_kind { COST_SELF, COST_TOTAL, COST_KINDS };

static inline const char *cost_kind_name(enum cost_kind kind)
{
    return kind == COST_SELF ? "self" : "total";
}

struct cost {
    struct weight of[COST_KINDS];
};

struct stats_row {
    u32 context_group, frame_group;
};

struct group_tree {
    TABLE(struct stats_row) rows;
    struct prefix_tree chains; /* each node's value is an index into `rows` */
    u32 *node_of_profile_row;  /* where its stack ends; the root if no frame is grouped */
    u32 *repeats;              /* by node: how many of its ancestors have the same row */
};

/*
 * `context_group_of` gives each context the small number of its group. It can divide the contexts
 * more finely than `groups` does, such as by run.
 */
void group_tree_init(struct group_tree *tree, const struct profile *profile,
                     const struct groups *groups, const u32 *context_group_of);
void group_tree_deinit(struct group_tree *tree);

/* By node: the weight of the stacks that end there. The caller frees it. */
struct weight *group_tree_weigh(const struct group_tree *tree, const struct selection *selection);

/* The costs of each row. The caller frees the array. */
struct cost *group_tree_costs(const struct group_tree *tree, const struct selection *selection);

/*
 * For each node of `tree`, how many of the nodes above it have the same mark. `marks` is by node,
 * and each is under `mark_count` or is NO_ID. The caller frees the result.
 */
u32 *count_repeats(const struct prefix_tree *tree, const u32 *marks, size_t mark_count);
