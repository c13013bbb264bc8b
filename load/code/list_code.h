/* Disassembles chosen functions of a loaded profile, from the files that its loading kept open. */
#pragma once

#include "load/code/kept_code.h"
#include "profile/code_listing.h"
#include "profile/transform/renamer.h"

/*
 * Fills in an empty listing with the symbols that hold these locations. Each instruction is added
 * to the profile as a location that is in no stack, and may bring new functions with it, so call
 * this before the profile is categorized, or categorize it again. It does not fail: a symbol whose
 * code cannot be read has a fault instead.
 */
void list_code(struct code_listing *listing, struct profile *profile, const struct kept_code *kept,
               const u32 *locations, size_t count);

/* Gives the listing the names that the profile's transforms gave its stacks. */
void rename_listed_code(struct code_listing *listing, struct profile *profile,
                        const struct renaming *renaming);
