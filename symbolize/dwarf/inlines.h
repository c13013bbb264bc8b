/*
 * Reads inlined frames and source lines from DWARF.
 *
 * libdw's lookups search afresh for each address. Here all of an object's addresses are known in
 * advance and sorted, so each unit that contains any is walked once, and the walk enters only the
 * functions that contain one.
 *
 * The results are allocated in the object's arena. Missing or corrupt DWARF leaves the lookups as
 * they were, and adds a warning to the object.
 */
#pragma once

#include "symbolize/lookup.h"
#include "symbolize/object.h"

/*
 * Each lookup must already have its one frame from the symbol table. The object's lock must be
 * held.
 */
void add_dwarf_frames(struct object *object, struct naming_options options,
                      struct address_lookup *lookups, size_t count);
