/*
 * Keeps ELF files and parsed kallsyms files, with everything derived from them, from one recording
 * to the next.
 *
 * The cache only saves work. Each recording still searches for its own files and verifies them; the
 * cache replaces just the opening of a path, and only while the file at that path is unchanged.
 *
 * An entry is lent to one borrower at a time, so the borrower needs no lock. A second borrower of
 * the same path gets a newly opened copy. The cache holds no file descriptors. When it exceeds its
 * limits, it drops the entries that have been unused the longest.
 *
 * Borrowing and returning are thread-safe. With a NULL cache, they simply open and close the file.
 */
#pragma once

#include "symbolize/elf/elf_file.h"
#include "symbolize/kernel/kallsyms.h"

/* All symbolizers that share a cache must have the same --search directories. */
struct symbol_cache *symbol_cache_create(void);

/* Everything that was borrowed must have been returned. */
void symbol_cache_destroy(struct symbol_cache *cache);

/* Drops every entry that can be read again from its path. Nothing may be on loan. */
void symbol_cache_clear(struct symbol_cache *cache);

/*
 * Borrowing fails as elf_file_open() does. Any ELF file, or NULL, may be passed to
 * cache_return_elf() instead of being closed.
 */
struct elf_file *cache_borrow_elf(struct symbol_cache *cache, const char *path,
                                  enum cause *why_not);
void cache_return_elf(struct symbol_cache *cache, struct elf_file *file);

/*
 * Borrowing returns NULL if the cache has no list for the path. A list that was read from a pipe
 * cannot be read again, so the cache never drops it.
 */
struct kallsyms *cache_borrow_kallsyms(struct symbol_cache *cache, const char *path);
void cache_return_kallsyms(struct symbol_cache *cache, const char *path, struct kallsyms *list);

/* The cache owns this index of the --search directories. It only suggests candidates. */
struct search_index *cache_search_index(const struct symbol_cache *cache);
