#include "exporters/pgo/branch_sums.h"

#include "base/containers/radix_sort.h"

void branch_sums_deinit(struct branch_sums *sums)
{
    table_deinit(&sums->list);
}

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

static void add_pending(struct branch_sums *sums)
{
    const struct branch_sum *end = sums->pending + sums->pending_count;
    for (int step = 0; step < 2; step++) {
        for (const struct branch_sum *sum = sums->pending; sum < end; sum++)
            table_prefetch(&sums->list, &sum->key, step);
    }
    for (const struct branch_sum *sum = sums->pending; sum < end; sum++)
        branch_counts_add(&table_entry(&sums->list, &sum->key)->counts, sum->counts);
    sums->pending_count = 0;
}

void branch_sums_add(struct branch_sums *sums, struct branch_sum_key key,
                     struct branch_counts counts)
{
    sums->pending[sums->pending_count++] = (struct branch_sum){key, counts};
    if (sums->pending_count == ROW_GROUP_SIZE)
        add_pending(sums);
}

static int compare_targets(const void *one, const void *other, void *unused)
{
    (void)unused;
    const struct branch_sum_key *a = one, *b = other;
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a->range_end, b->range_end);
}

void branch_sums_finish(struct branch_sums *sums)
{
    add_pending(sums);
    vec_sort_by_leading_u64(&sums->list);
    struct branch_sum *list = sums->list.items;
    for (size_t first = 0, end; first < sums->list.count; first = end) {
        for (end = first + 1; end < sums->list.count && list[end].key.from == list[first].key.from;)
            end++;
        sort_items(list + first, end - first, sizeof *list, compare_targets, NULL);
    }
}
