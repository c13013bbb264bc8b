/*
 * Sums a selection's stacks into items of the caller's choosing, such as functions, lines or
 * instructions. The caller says which items each location is charged to. The cost of summing
 * follows the size of the stack tree. Zeroed charges are empty, and nothing here fails.
 */
#pragma once

#include "profile/analysis/stats/group_tree.h"
#include "profile/selection.h"

struct charge {
    u32 item;
    bool is_self; /* a stack that ends in the location adds to the item's self cost */
};

struct charges {
    VEC(struct charge) list;
    VEC(size_t) ends; /* by location: where its charges end in `list` */
};

void charges_deinit(struct charges *charges);

/* Adds a charge to the current location, which is at first location 0. Repeats are merged. */
void charges_add(struct charges *charges, u32 item, bool is_self);
void charges_next_location(struct charges *charges);

/* The charges of a location, of which there are none if it was never the current one. */
const struct charge *charges_of(const struct charges *charges, u32 location, size_t *count);

/*
 * Returns the costs by item, which the caller frees. A stack counts once towards an item's total,
 * however often it passes through it.
 */
struct cost *charges_sum(const struct charges *charges, size_t item_count,
                         const struct selection *selection);

/* By stack: the weight of the selection's rows that end in it. The caller frees the array. */
struct weight *weigh_stacks(const struct selection *selection);
