/*
 * Puts a C++ function's name together from the scopes around its declaration, as the demangler
 * would have spelled it: "(anonymous namespace)::parse(int)::{lambda()#2}::operator()".
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/table.h"

#include <elfutils/libdw.h>

/* Caches the scopes of one DWARF file. */
struct dwarf_scopes {
    struct arena *arena;
    TABLE(struct listed_scope) listed;
    TABLE(struct named_scope) names;
};

/* The arena is borrowed, and the names are allocated in it. */
void dwarf_scopes_init(struct dwarf_scopes *scopes, struct arena *arena);
void dwarf_scopes_deinit(struct dwarf_scopes *scopes);

/*
 * The function must have a name. The result is in the arena. It has "?" for any part that cannot be
 * worked out.
 */
const char *dwarf_qualified_name(struct dwarf_scopes *scopes, Dwarf_Die *function);
