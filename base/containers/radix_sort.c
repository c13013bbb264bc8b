#include "base/containers/radix_sort.h"

#include "base/memory.h"

#include <string.h>

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

static void sort_by_digit(struct keyed_id *to, const struct keyed_id *from, size_t count,
                          unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void radix_sort(struct keyed_id *items, size_t count)
{
    u64 varying_bits = 0;
    for (size_t i = 1; i < count; i++)
        varying_bits |= items[i].key ^ items[0].key;

    struct keyed_id *spare = mem_alloc(count, sizeof *spare), *from = items;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % DIGITS) {
            struct keyed_id *to = from == items ? spare : items;
            sort_by_digit(to, from, count, shift);
            from = to;
        }
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
}

static u64 key_at(const u8 *items, size_t index, size_t item_size)
{
    return *(const u64 *)(items + index * item_size);
}

void radix_sort_items(void *items, size_t count, size_t item_size)
{
    size_t in_order = 1;
    while (in_order < count &&
           key_at(items, in_order - 1, item_size) <= key_at(items, in_order, item_size))
        in_order++;
    if (in_order >= count)
        return;

    struct keyed_id *order = mem_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct keyed_id){key_at(items, i, item_size), i};
    radix_sort(order, count);

    u8 *unsorted = memcpy(mem_alloc(count, item_size), items, count * item_size);
    for (size_t i = 0; i < count; i++)
        memcpy((u8 *)items + i * item_size, unsorted + order[i].id * item_size, item_size);
    free(unsorted);
    free(order);
}

void radix_sort_then_compare(struct keyed_id *items, size_t count, compare_fn *compare,
                             const void *context)
{
    radix_sort(items, count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && items[end].key == items[first].key;)
            end++;
        if (end - first > 1)
            sort_items(items + first, end - first, sizeof *items, compare, context);
    }
}
