/*
 * Finds the callers, the callees and the heaviest call chains of chosen rows of statistics. The
 * result owns its lists, and refers to rows and nodes of the statistics, which must outlive it.
 * Nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/stats.h"

#define HEAVIEST_CHAINS 5

/* The stacks in which one row directly calls another, each counted once. */
struct link {
    struct link_key {
        u32 caller, callee;
    } key;
    struct weight weight;
    u64 calls; /* 0 unless a trace counted calls */
};

struct heavy_chain {
    u32 node; /* its leaf, in the tree of the statistics */
    struct weight weight;
};

/*
 * The result for one row. Each list is heaviest first. `chains` has indexes into the shared list of
 * call chains.
 */
struct row_calls {
    VEC(const struct link *) callers, callees;
    u32 chains[HEAVIEST_CHAINS];
    size_t chain_count;
};

struct callers_callees {
    VEC(struct row_calls) row_calls; /* in the order of the rows that were given */
    TABLE(struct link) links;
    VEC(struct heavy_chain) chains; /* the call chains that any row lists, heaviest first */
    struct weight *subtrees;        /* by node: the weight of the stacks that pass through it */
};

void callers_callees_init(struct callers_callees *found, const struct stats *stats, const u32 *rows,
                          size_t count);
void callers_callees_deinit(struct callers_callees *found);

/* Fills `rows` with the rows along a call chain, from the root to the leaf. */
void heavy_chain_rows(const struct heavy_chain *chain, const struct stats *stats, row_list *rows);
