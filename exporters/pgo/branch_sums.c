#include "exporters/pgo/branch_sums.h"

struct branch_sum_key branch_sum_key_of(const struct profile *profile,
                                        const struct pgo_binary *binary, const struct edge *edge)
{
    const struct location *from = profile_location(profile, edge->key.from),
                          *to = profile_location(profile, edge->key.to);
    bool has_from = pgo_binary_has(binary, from), has_to = pgo_binary_has(binary, to);
    return (struct branch_sum_key){
        .from = has_from ? from->address : OUTSIDE_BINARY,
        .to = has_to ? to->address : OUTSIDE_BINARY,
        .range_end =
            has_to && edge->key.range_size ? to->address + edge->key.range_size - 1 : NO_RANGE,
    };
}

static int compare_sums(const void *one, const void *other, void *unused)
{
    (void)unused;
    const struct branch_sum_key *a = one, *b = other;
    return a->from != b->from ? COMPARE(a->from, b->from)
           : a->to != b->to   ? COMPARE(a->to, b->to)
                              : COMPARE(a->range_end, b->range_end);
}

void branch_sums_sort(branch_sums *sums)
{
    vec_sort(sums, compare_sums, NULL);
}
