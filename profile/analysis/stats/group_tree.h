/*
 * A profile's stacks as paths of cells, where a cell is a group of frames within one slice of the
 * contexts. Stacks that read the same are one path, a "chain".
 *
 * A cell's total counts each stack once, however often the cell is in it. So it is the sum of the
 * subtrees of those of its nodes that have none of its others above them:
 *
 *     main ── f ── g ── f       the second f has one repeat, and adds nothing to f's total
 *         └── g ── f
 *
 * Thus nothing here walks a stack for each row, and all costs follow the number of nodes and rows.
 */
#pragma once

#include "profile/analysis/stats/groups.h"
#include "profile/selection.h"

enum cost_kind { COST_SELF, COST_TOTAL, COST_KINDS };

struct cost {
    struct weight of[COST_KINDS];
};

struct cell {
    u32 slice, group;
};

struct group_tree {
    TABLE(struct cell) cells;
    struct prefix_tree chains; /* of cells */
    u32 *node_of_row;          /* by the profile's row; the root if no group has its frames */
    u32 *repeats;              /* by node: how many nodes above it have its cell */
};

/* `slice_of` has a small number for each context. */
void group_tree_init(struct group_tree *tree, const struct profile *profile,
                     const struct groups *groups, const u32 *slice_of);
void group_tree_deinit(struct group_tree *tree);

/* By node: the weight of the stacks that end there. The caller frees it. */
struct weight *group_tree_weigh(const struct group_tree *tree, const struct selection *selection);

/* By cell. The caller frees it. */
struct cost *group_tree_costs(const struct group_tree *tree, const struct selection *selection);

/*
 * For each node of `tree`, how many of the nodes above it have the same mark. `marks` is by node,
 * and each is under `mark_count` or is NO_ID. The caller frees the result.
 */
u32 *count_repeats(const struct prefix_tree *tree, const u32 *marks, size_t mark_count);
