/*
 * Chooses the symbols of the kernel and its modules, and lines them up with the recorded addresses.
 * The lists of symbols are read once and shared between objects; that much is thread-safe.
 */
#pragma once

#include "base/error.h"
#include "symbolize/cache.h"
#include "symbolize/kernel/module_name.h"
#include "symbolize/object.h"

struct kernel_symbols *kernel_symbols_create(struct symbol_cache *cache);
void kernel_symbols_destroy(struct kernel_symbols *symbols);

/* Reads the file that --kallsyms names. */
struct error *kernel_symbols_read_given(struct kernel_symbols *symbols, const char *path);

/* These set an object's symbols and their bases, or else its trouble. Its lock must be held. */
void kernel_read_symbols(struct object *kernel);
void module_read_symbols(struct object *module);

static inline bool kernel_addresses_are_hidden(enum cause cause)
{
    return cause == CAUSE_RESTRICTED || cause == CAUSE_PARANOID || cause == CAUSE_HIDDEN_EARLIER;
}

/* The copy of the kernel's memory that `perf record --kcore` makes, or NULL. */
const struct elf_file *kernel_core(const struct symbol_env *env);
