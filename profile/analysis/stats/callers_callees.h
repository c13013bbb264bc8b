/*
 * For some rows of statistics: who calls them, whom they call, and their heaviest chains. Rows and
 * nodes are those of the statistics, which must outlast the result.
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
    u64 calls; /* if the statistics have them */
};

struct heavy_chain {
    u32 node; /* its leaf, in the tree of the statistics */
    struct weight weight;
};

/* Each list is heaviest first. */
struct row_calls {
    VEC(const struct link *) callers, callees;
    u32 chains[HEAVIEST_CHAINS];
    size_t chain_count;
};

struct callers_callees {
    VEC(struct row_calls) row_calls; /* in the order of the rows that were given */
    TABLE(struct link) links;
    VEC(struct heavy_chain) chains; /* those that the families have, heaviest first */
};

void callers_callees_init(struct callers_callees *callers_callees, const struct stats *stats,
                          const u32 *rows, size_t count);
void callers_callees_deinit(struct callers_callees *callers_callees);

/* Fills `rows` with those of a chain, from its root out. */
void heavy_chain_rows(const struct heavy_chain *chain, const struct stats *stats, row_list *rows);
