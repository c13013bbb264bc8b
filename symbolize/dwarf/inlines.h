/*
 * Reads inlined frames and source lines from DWARF.
 *
 * Several threads can search the DWARF, each for a share of the addresses and with a libdw handle
 * of its own. One thread then reads the names of what they found.
 *
 * The results are allocated in the object's arena. Missing or corrupt DWARF leaves the lookups as
 * they were, and adds a warning to the object.
 */
#pragma once

#include "base/pool.h"
#include "symbolize/lookup.h"
#include "symbolize/object.h"

/*
 * Each lookup must already have its one frame from the symbol table. The object's lock must be
 * held. `pool` is NULL unless this thread is its owner.
 */
void add_dwarf_frames(struct object *object, struct naming_options options,
                      struct address_lookup *lookups, size_t count, struct pool *pool);
