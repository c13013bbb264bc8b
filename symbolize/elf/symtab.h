/*
 * A table of symbols by address, from any source. Add the symbols, call symtab_finish(), and then
 * look addresses up from any number of threads. The table does not own the names. A zeroed table is
 * empty.
 */
#pragma once

#include "base/containers/vec.h"

/* Aliases beyond this many at one address are not considered. Folded code can have thousands. */
#define ALIAS_LIMIT 256

enum symbol_binding { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL }; /* in rising preference */

struct symbol {
    u64 start;
    u64 end; /* if not `sized`, an upper bound, which symtab_finish() cuts at the next symbol */
    const char *name; /* NULL for an entry that only marks the end of the symbol before it */
    u8 binding;
    bool sized;
    bool is_label; /* its ELF type is STT_NOTYPE */

    u32 link; /* private: set by symtab_finish() */
};

struct symtab {
    VEC(struct symbol) symbols;
};

void symtab_deinit(struct symtab *symtab);

static inline void symtab_add(struct symtab *symtab, struct symbol symbol)
{
    vec_push(&symtab->symbols, symbol);
}

void symtab_finish(struct symtab *symtab);

/* The innermost symbol that holds the address, or NULL. Aliases are ranked as perf ranks them. */
const struct symbol *symtab_find(const struct symtab *symtab, u64 addr);

/*
 * Like symtab_find(), for a return address minus one, which normally lies in the call instruction.
 * But the kernel and libc also push the first address of a trampoline as a return address. Then the
 * result is the trampoline, and not whatever precedes it.
 */
const struct symbol *symtab_find_caller(const struct symtab *symtab, u64 addr);

struct symbol_range {
    const struct symbol *items;
    size_t count;
};

/* All the symbols that start where this one does, itself included. */
struct symbol_range symtab_aliases(const struct symtab *symtab, const struct symbol *symbol);

/* Where the first symbol above the address starts, or UINT64_MAX. */
u64 symtab_next_start(const struct symtab *symtab, u64 addr);

/* The first symbol with this name, or NULL. This is a linear search. */
const struct symbol *symtab_named(const struct symtab *symtab, const char *name);
