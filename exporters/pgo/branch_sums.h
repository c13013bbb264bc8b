/* Sums of branches and ranges by their addresses in one binary. Nothing here fails. */
#pragma once

#include "exporters/pgo/pgo.h"

#define OUTSIDE_BINARY UINT64_MAX
#define NO_RANGE UINT64_MAX

struct branch_sum {
    struct branch_sum_key {
        u64 from, to;  /* ELF virtual addresses, or OUTSIDE_BINARY */
        u64 range_end; /* the last instruction that ran after it; or NO_RANGE */
    } key;
    struct branch_counts counts;
};

/* A zeroed table is empty, and table_deinit() frees it. */
typedef TABLE(struct branch_sum) branch_sums;

/* An edge of the profile, with its locations as addresses. */
struct branch_sum_key branch_sum_key_of(const struct profile *profile,
                                        const struct pgo_binary *binary, const struct edge *edge);

static inline void branch_sums_add(branch_sums *sums, struct branch_sum_key key,
                                   struct branch_counts counts)
{
    branch_counts_add(&table_entry(sums, &key)->counts, counts);
}

/* Sorts the items by their keys. Nothing may be added afterwards. */
void branch_sums_sort(branch_sums *sums);
