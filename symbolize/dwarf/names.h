/*
 * Reads the names of functions from DWARF, spelled as their demangled symbols would be.
 *
 * Compilers omit the linkage name of a C++ function that has internal linkage. Its name is then
 * built from the scopes around its declaration, or taken from the symbol of an out-of-line copy.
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

/* The arena is borrowed, and the names are allocated in it. */
void dwarf_names_init(struct dwarf_names *names, enum demangle_style style, struct arena *arena);
void dwarf_names_deinit(struct dwarf_names *names);

/* `die` is a subprogram or an inlined instance of one. Both strings are NULL if it has no name. */
struct function_name dwarf_function_name(struct dwarf_names *names, Dwarf_Die *die);

/* Names a function's inlined instances after `symbol`, the symbol of its out-of-line copy `die`. */
void dwarf_names_adopt(struct dwarf_names *names, Dwarf_Die *die, struct function_name symbol);
