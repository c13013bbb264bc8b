/*
 * Chooses the symbols of the kernel and its modules, from kallsyms or from ELF files, and relocates
 * them to the recorded addresses.
 *
 * A struct kernel_symbols owns the kallsyms lists and the kcore file of one recording. It reads
 * each once, under its own lock, and shares it between objects. Only a file that the user named can
 * give an error. Any other problem is kept on the object.
 */
#pragma once

#include "base/error.h"
#include "symbolize/cache.h"
#include "symbolize/kernel/module_name.h"
#include "symbolize/object.h"

struct kernel_symbols *kernel_symbols_create(struct symbol_cache *cache);
void kernel_symbols_destroy(struct kernel_symbols *symbols);

/* Reads the file that --kallsyms names. Fails if it cannot be read. */
struct error *kernel_symbols_read_given(struct kernel_symbols *symbols, const char *path);

/*
 * These set an object's symbols and their base addresses, or else the cause of having none. The
 * object's lock must be held.
 */
void kernel_read_symbols(struct object *kernel);
void module_read_symbols(struct object *module);

static inline bool kernel_addresses_are_hidden(enum cause cause)
{
    return cause == CAUSE_RESTRICTED || cause == CAUSE_PARANOID || cause == CAUSE_HIDDEN_EARLIER;
}

/* Returns the copy of the kernel's memory that `perf record --kcore` made, or NULL. */
const struct elf_file *kernel_kcore(const struct symbol_env *env);
