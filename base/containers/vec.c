#include "base/containers/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity * 2);
    return mem_resize(items, *capacity, item_size);
}

void sort_items(void *items, size_t count, size_t item_size, compare_fn *compare,
                const void *context)
{
    const u8 *bytes = items;
    for (size_t i = 1; i < count; i++) {
        if (compare(bytes + (i - 1) * item_size, bytes + i * item_size, (void *)context) > 0) {
            qsort_r(items, count, item_size, compare, (void *)context);
            return;
        }
    }
}

int compare_leading_u64(const void *a, const void *b, void *unused)
{
    (void)unused;
    return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

u32 *sorted_ids(size_t count, compare_fn *compare, const void *context)
{
    u32 *ids = NEW_ARRAY(u32, count);
    for (u32 id = 0; id < count; id++)
        ids[id] = id;
    sort_items(ids, count, sizeof *ids, compare, context);
    return ids;
}

u32 *rank_ids(size_t count, compare_fn *compare, const void *context)
{
    u32 *ids = sorted_ids(count, compare, context);
    u32 *ranks = NEW_ARRAY(u32, count);
    for (u32 rank = 0; rank < count; rank++)
        ranks[ids[rank]] = rank;
    free(ids);
    return ranks;
}
