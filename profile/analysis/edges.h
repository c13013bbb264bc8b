/*
 * The branches of a profile, summed between functions or between addresses. The sums own their
 * memory and refer to the profile by ids. Nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/keys.h"
#include "profile/selection.h"

struct edge_sum {
    struct edge_sum_key {
        u64 from_addr, to_addr;
        text_id from_function, to_function; /* the real ones, not those inlined in them */
        u32 from_object, to_object;         /* 0 unless grouped by address */
        u64 group;                          /* in `contexts` */
    } key;
    struct branch_counts counts;
    enum branch_kind kind;
    u32 from, to; /* the pair of locations that was taken most often */
    u64 most_taken;
};

struct edge_sums {
    TABLE(struct edge_sum) list; /* the most taken first */
    struct branch_counts total;
    struct context_groups contexts;
};

void edge_sums_init(struct edge_sums *sums, const struct selection *selection,
                    const struct stats_keys *keys);
void edge_sums_deinit(struct edge_sums *sums);

bool selection_has_branches(const struct selection *selection);

/*
 * Whether the selection had branches before filtering. Only a branch log can show those that were
 * removed.
 */
bool selection_had_branches(const struct selection *selection);

/* A static name for a kind of branch, or NULL if the kind is not known. */
const char *branch_kind_name(enum branch_kind kind);
