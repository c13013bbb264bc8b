/*
 * Address spaces that remember their past.
 *
 * A space is an immutable value, known by a small number. Mapping something gives a new space and
 * leaves the old one as it was. So a fork copies nothing, a sample of any age can be resolved on
 * any thread, and equal numbers mean equal contents, which makes them good cache keys.
 *
 * Each space is a treap that shares all but one path with the space it was made from:
 *
 *       old      new
 *        B        B'          mapping D copies B and C, and shares A
 *       / \      / \
 *      A   C    A   C'
 *                    \
 *                     D
 */
#pragma once

#include "base/containers/vec.h"

#define EMPTY_SPACE 0
#define SPACE_LIMIT (1 << 29) /* spaces are numbered below this */

struct mapping {
    u64 start, end;
    u64 file_offset; /* of `start` */
    void *owner;     /* what is mapped; NULL makes a hole */
};

/* Zeroed: it holds only the empty space. Lookups may run in parallel, but not during a change. */
struct address_spaces {
    VEC(struct mapping) mappings;
    VEC(struct space_node) nodes;
    u32 first_unshared; /* nodes from here on belong to the change in progress */
};

void address_spaces_deinit(struct address_spaces *spaces);

/* `space` with `mapping` laid over whatever was there. */
u32 address_space_map(struct address_spaces *spaces, u32 space, struct mapping mapping);

/* The mapping that holds the address, or NULL. Valid until the next change. */
const struct mapping *address_space_find(const struct address_spaces *spaces, u32 space,
                                         u64 runtime_addr);

/* Whether laying `mapping` over the space would give some mapped address another meaning. */
bool address_space_replaces(const struct address_spaces *spaces, u32 space, struct mapping mapping);
