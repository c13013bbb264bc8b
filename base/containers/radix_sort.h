/* Sorting by a number. With thousands of items it is several times as fast as by comparisons. */
#pragma once

#include "base/base.h"

struct keyed_id {
    u64 key;
    u32 id;
};

/* Equal keys keep their order. So to sort by several keys, sort by each, the least significant
 * first. */
void radix_sort(struct keyed_id *items, size_t count);

/* The same for items of any type that starts with a u64, which is the key. */
void radix_sort_items(void *items, size_t count, size_t item_size);

#define vec_sort_by_leading_u64(vec) \
    radix_sort_items((vec)->items, (vec)->count, sizeof *(vec)->items)
