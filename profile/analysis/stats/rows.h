/*
 * The rows of statistics, and their costs. Such a row is one group of frames within one group of
 * contexts.
 *
 * A row's total counts each stack once, however often the row occurs in it. So the total is the sum
 * of the subtrees of the row's outermost frames:
 *
 *     main ── f ── g ── f       the second f adds nothing to f's total
 *         └── g ── f
 *
 * The profile's rows are sorted so that one walk of its tree of stacks meets them in turn. So the
 * time follows the number of nodes and rows, and nothing is stored for each node.
 *
 * The rows own their arrays and borrow the rest. Nothing here fails.
 */
#pragma once

#include "base/pool.h"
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

/* The profile's rows that have one group of contexts and one root, and so can share stacks. */
struct rooted_group {
    struct rooted_group_key {
        u32 context_group, root;
    } key;
    u32 first, end; /* their range in `order` */
};

struct stats_rows {
    const struct profile *profile;
    const struct groups *groups;
    TABLE(struct stats_row) list; /* some may have no cost in any event */
    TABLE(struct rooted_group) rooted_groups;
    u32 *order; /* the profile's rows by rooted group, and then by stack in postorder */
};

/*
 * `context_group_of` gives each context the small number of its group. It can divide the contexts
 * more finely than `groups` does, such as by run.
 */
void stats_rows_init(struct stats_rows *rows, const struct profile *profile,
                     const struct groups *groups, const u32 *context_group_of);
void stats_rows_deinit(struct stats_rows *rows);

/* The costs of each row in the marked events, which the caller frees. `pool` may be NULL. */
struct cost *stats_rows_costs(const struct stats_rows *rows, const bool *events, struct pool *pool);
