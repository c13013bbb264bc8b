/*
 * Inline frames and source lines from DWARF.
 *
 * libdw's lookups search afresh for each address. Here all of an object's addresses are known up
 * front and sorted, so each unit that holds any is walked once, and only into the functions that
 * hold one.
 */
#pragma once

#include "symbolize/lookup.h"
#include "symbolize/object.h"

/* Adds to places that have their one frame from the symbols. The object's lock must be held. */
void add_dwarf_frames(struct object *object, struct naming_options options, struct place *places,
                      size_t count);
