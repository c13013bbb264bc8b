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

/* A zeroed struct is empty. */
struct branch_sums {
    TABLE(struct branch_sum) list;
    struct branch_sum
        pending[ROW_GROUP_SIZE]; /* looked up together, so that cache misses overlap */
    size_t pending_count;
};

void branch_sums_deinit(struct branch_sums *sums);

/* An edge of the profile, with its locations as addresses. */
struct branch_sum_key branch_sum_key_of(const struct profile *profile,
                                        const struct pgo_binary *binary, const struct edge *edge);

void branch_sums_add(struct branch_sums *sums, struct branch_sum_key key,
                     struct branch_counts counts);

/* Completes `list`, in order of the keys. Nothing may be added afterwards. */
void branch_sums_finish(struct branch_sums *sums);
