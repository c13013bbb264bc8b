/*
 * The names of functions in DWARF, spelled as their symbols would be. Compilers leave the mangled
 * name out for a C++ function that only one file can see; it is then put together from the scopes
 * around its declaration, or taken from the symbol of a copy that was not inlined.
 */
#pragma once

#include "base/containers/table.h"
#include "symbolize/dwarf/scopes.h"
#include "symbolize/lookup.h"

#include <elfutils/libdw.h>

struct dwarf_names {
    enum demangle_style style;
    struct arena *arena;
    TABLE(struct named_die) functions;
    struct dwarf_scopes scopes;
};

/* The arena is borrowed, and gets the strings. */
void dwarf_names_init(struct dwarf_names *names, enum demangle_style style, struct arena *arena);
void dwarf_names_deinit(struct dwarf_names *names);

/* For a subprogram or an inlined instance of one. Both are NULL if it has no name. */
struct function_name dwarf_function_name(struct dwarf_names *names, Dwarf_Die *die);

/* Gives the inlined instances of a function the name that its own copy, `die`, has as a symbol. */
void dwarf_names_adopt(struct dwarf_names *names, Dwarf_Die *die, struct function_name symbol);
