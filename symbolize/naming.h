/*
 * Turns offsets in an object into function names, inlined frames and source lines. The object owns
 * the results. Nothing fails: an address that has no name gets the cause instead.
 */
#pragma once

#include "base/pool.h"
#include "symbolize/lookup.h"
#include "symbolize/object.h"

/*
 * Fills in the results of all the lookups, which must be sorted by offset. Takes the object's lock.
 * The owner of a pool may pass it, to have the DWARF searched on several threads. Others pass NULL.
 */
void object_name_addresses(struct object *object, struct naming_options options,
                           struct address_lookup *lookups, size_t count, struct pool *pool);

/*
 * Finds the object's files and reads its symbols, if that has not been done. The other calls do
 * this as needed, but the kernel is slow enough to be worth starting early on another thread.
 */
void object_read_symbols(struct object *object);

/*
 * Returns the symbol at an offset, or NULL. All offsets in one function give the same pointer, so
 * results from one object can be compared with ==. Thread-safe.
 */
const char *object_symbol(struct object *object, u64 offset);

/* Whether naming will use DWARF, and so may give different frames to addresses in one symbol. */
bool object_uses_dwarf(struct object *object);
