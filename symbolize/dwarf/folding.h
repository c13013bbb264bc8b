/*
 * Chooses the name of functions that were folded into one, by a linker's identical code folding or
 * by the compiler.
 *
 * Such code has several symbols, but its inlined frames and lines can come from only one of the
 * functions. The name must come from that same function, or the stack would show a call that the
 * source does not have. gold keeps the DWARF of all the functions, so we choose the one that has
 * the symbol's name. lld and the compilers keep the DWARF of only one, so we choose that one's
 * symbol.
 *
 * A plain alias, such as malloc for __libc_malloc, is not a separate function, and keeps its name.
 * No call fails: when in doubt, the symbol's name stays.
 */
#pragma once

#include "symbolize/dwarf/names.h"
#include "symbolize/dwarf/units.h"

struct dwarf_folding {
    const struct symtab *symbols;
    struct dwarf_names *names;
    const struct dwarf_units *units;

    TABLE(struct codeless_function) codeless; /* functions that have a DIE but no live code */
    u64 listed_unit;
    bool has_listed_discarded;
};

/* Borrows all three arguments. */
void dwarf_folding_init(struct dwarf_folding *folding, const struct symtab *symbols,
                        struct dwarf_names *names, const struct dwarf_units *units);
void dwarf_folding_deinit(struct dwarf_folding *folding);

/* Whether a function's DIE has the name of this symbol. It is quick, and may miss C++ names. */
bool die_has_symbol_name(Dwarf_Die *function, const char *symbol);

/* The same, but compares the demangled names if the quick test finds no match. */
bool die_matches_symbol(struct dwarf_scopes *scopes, Dwarf_Die *function, const char *symbol);

/*
 * Returns the name to show for code at `elf_vaddr` that has `symbol` in the symbol table and gets
 * its frames from `function`.
 */
struct function_name dwarf_folding_name(struct dwarf_folding *folding, Dwarf_Die *function,
                                        struct function_name symbol, u64 elf_vaddr);
