/*
 * A growable array of any type. A zeroed vector is empty, and growth moves the items.
 *
 *     VEC(u32) ids = {0};
 *     vec_push(&ids, 7);
 *     vec_foreach (id, &ids)
 *         use(*id);
 *     vec_deinit(&ids);
 *
 * The macros evaluate the vector more than once.
 */
#pragma once

#include "base/memory.h"

#define VEC(Item)               \
    struct {                    \
        Item *items;            \
        size_t count, capacity; \
    }

/* A list of borrowed strings. */
typedef VEC(const char *) text_list;

#define vec_deinit(vec) \
    (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Makes room for `more` items beyond the present ones. */
#define vec_reserve(vec, more)                                                           \
    ((vec)->items = vec_with_room((vec)->items, &(vec)->capacity, (vec)->count + (more), \
                                  sizeof(typeof(*(vec)->items))))

/* The value is computed first, so it may refer to the vector. */
#define vec_push(vec, ...)                           \
    do {                                             \
        typeof(*(vec)->items) pushed_ = __VA_ARGS__; \
        vec_reserve(vec, 1);                         \
        (vec)->items[(vec)->count++] = pushed_;      \
    } while (0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_reverse(vec)                                                              \
    do {                                                                              \
        for (size_t low_ = 0, end_ = (vec)->count; low_ + 1 < end_; low_++, end_--) { \
            __auto_type swapped_ = (vec)->items[low_];                                \
            (vec)->items[low_] = (vec)->items[end_ - 1];                              \
            (vec)->items[end_ - 1] = swapped_;                                        \
        }                                                                             \
    } while (0)

#define vec_foreach(item, vec) \
    for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

/* `compare` is given pointers to two items and `context`. Equal items end up in any order. */
#define vec_sort(vec, compare, context) \
    sort_items((vec)->items, (vec)->count, sizeof(typeof(*(vec)->items)), compare, context)

typedef int compare_fn(const void *a, const void *b, void *context);

/* Costs one pass when the items are in order already. */
void sort_items(void *items, size_t count, size_t item_size, compare_fn *compare,
                const void *context);

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

static inline void *vec_with_room(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    return items && wanted <= *capacity ? items : vec_grow(items, capacity, wanted, item_size);
}

/*
 * How many of `count` items, sorted by the u64 that each starts with, start with at most `key`.
 * The last of those, if any, is the item in force at `key`.
 */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size, u64 key)
{
    size_t low = 0;
    while (count) {
        size_t half = count / 2;
        bool within = *(const u64 *)((const u8 *)items + (low + half) * item_size) <= key;
        low += within ? half + 1 : 0;
        count = within ? count - half - 1 : half;
    }
    return low;
}

#define vec_count_up_to(vec, key) count_up_to((vec)->items, (vec)->count, sizeof *(vec)->items, key)

/* Orders items by the u64 that each starts with. */
int compare_leading_u64(const void *a, const void *b, void *unused);

/* The ids 0 to count - 1 in order; `compare` is given pointers to u32s. The caller frees them. */
u32 *sorted_ids(size_t count, compare_fn *compare, const void *context);

/* The inverse: for each id, its place in that order. */
u32 *rank_ids(size_t count, compare_fn *compare, const void *context);
