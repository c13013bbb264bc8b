/* Sorting by a number. With thousands of items it is several times as fast as by comparisons. */
#pragma once

#include "base/containers/vec.h"

struct keyed_id {
    u64 key;
    u32 id;
};

/* Equal keys keep their order. So to sort by several keys, sort by each, the least significant
 * first. */
void radix_sort(struct keyed_id *items, size_t count);

/* Likewise, but `compare` orders the items that have equal keys. */
void radix_sort_then_compare(struct keyed_id *items, size_t count, compare_fn *compare,
                             const void *context);

/* Like radix_sort(), for items of any type that starts with a u64, which is the key. */
void radix_sort_items(void *items, size_t count, size_t item_size);

#define vec_sort_by_leading_u64(vec) \
    radix_sort_items((vec)->items, (vec)->count, sizeof *(vec)->items)
