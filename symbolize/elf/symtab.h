/*
 * Symbols by address, from any source. Add them, finish the table, then look addresses up from any
 * number of threads. Names are borrowed. A zeroed table is empty.
 */
#pragma once

#include "base/containers/vec.h"

/* Aliases beyond this many at one address are not considered. Folded code can have thousands. */
#define ALIAS_LIMIT 256

enum symbol_binding { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL }; /* in rising preference */

struct symbol {
    u64 start;
    u64 end; /* without a size: as far as it could reach, which the next symbol will shorten */
    const char *name; /* NULL marks where the code ends */
    u8 binding;
    bool sized;
    bool is_label; /* it has no type */

    u32 link; /* for the table's own use */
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

/* The innermost symbol that holds the address, and among aliases the one that perf shows. */
const struct symbol *symtab_find(const struct symtab *symtab, u64 addr);

/*
 * The same for a return address less one. That is normally within the call. But the kernel and
 * libc also plant a function's first address as a return address, where no call precedes it.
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

/* A slow search by name. */
const struct symbol *symtab_named(const struct symtab *symtab, const char *name);
