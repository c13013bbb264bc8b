/*
 * Keeps ELF files and kernel symbol lists, with all that was worked out from them, from one
 * recording to the next.
 *
 * It saves work and decides nothing. Each recording still looks for its own files and judges them;
 * the cache only stands in for opening a path, and only while the file there is unchanged. What it
 * gives out is on loan to one borrower, so needs no lock, and a second borrower gets a copy. It
 * holds no descriptors, and beyond its limits drops what has lain unused the longest.
 *
 * Thread-safe. To borrow from and give back to a NULL cache is to open and close.
 */
#pragma once

#include "symbolize/elf/elf_file.h"
#include "symbolize/kernel/kallsyms.h"

/* All that share a cache must have the same --search directories. */
struct symbol_cache *symbol_cache_create(void);

/* Everything must have been given back. */
void symbol_cache_destroy(struct symbol_cache *cache);

/* Drops all that can be read again. Nothing may be on loan. */
void symbol_cache_clear(struct symbol_cache *cache);

/* As elf_file_open(). Any file, or NULL, may be given back in place of being closed. */
struct elf_file *cache_borrow_elf(struct symbol_cache *cache, const char *path,
                                  enum cause *why_not);
void cache_return_elf(struct symbol_cache *cache, struct elf_file *file);

/*
 * The list at a path, or NULL if it is not kept. One that came from a pipe cannot be read again, so
 * it is kept for good.
 */
struct kallsyms *cache_borrow_kallsyms(struct symbol_cache *cache, const char *path);
void cache_return_kallsyms(struct symbol_cache *cache, const char *path, struct kallsyms *list);

/* The index of the --search directories. It only suggests candidates. */
struct search_index *cache_search_index(const struct symbol_cache *cache);
