/*
 * Address spaces that keep every earlier version.
 *
 * An address space is an immutable set of mappings, identified by a small `space_id`. Adding a
 * mapping returns a new id and leaves the old address space unchanged. So a fork copies nothing, a
 * sample of any age can be resolved on any thread, and equal ids mean equal contents, which makes
 * them good cache keys.
 *
 * Each address space is a treap that shares all but one path with the one it was made from:
 *
 *       old      new
 *        B        B'          mapping D copies B and C, and shares A
 *       / \      / \
 *      A   C    A   C'
 *                    \
 *                     D
 *
 * A struct address_spaces owns all the versions, and frees them together. No call fails.
 */
#pragma once

#include "base/containers/vec.h"

#define EMPTY_ADDRESS_SPACE 0
#define ADDRESS_SPACE_LIMIT (1 << 29) /* every id is below this */

struct mapping {
    u64 start, end;
    u64 file_offset; /* the offset in the owner that corresponds to `start` */
    void *owner;     /* what is mapped, which is borrowed; NULL unmaps the range */
};

/*
 * A zeroed struct holds only EMPTY_ADDRESS_SPACE. Lookups may run in parallel with each other, but
 * not with address_space_map().
 */
struct address_spaces {
    VEC(struct mapping) mappings;
    VEC(struct space_node) nodes;
    u32 first_unshared; /* later nodes were made by the current call, and can be changed in place */
};

void address_spaces_deinit(struct address_spaces *spaces);

/*
 * Returns the id of an address space like the given one, with `mapping` replacing what it overlaps.
 */
u32 address_space_map(struct address_spaces *spaces, u32 space_id, struct mapping mapping);

/* Returns the mapping that holds the address, or NULL. Valid until the next address_space_map(). */
const struct mapping *address_space_find(const struct address_spaces *spaces, u32 space_id,
                                         u64 runtime_addr);

/* Whether adding `mapping` would change the owner or the offset of an address that is mapped. */
bool address_space_replaces(const struct address_spaces *spaces, u32 space_id,
                            struct mapping mapping);
