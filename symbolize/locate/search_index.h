/*
 * An index of the ELF files beneath the --search directories, by build ID and by base name. It is
 * built on first use, and skips whatever cannot be read. Lookups are thread-safe.
 */
#pragma once

#include "base/build_id.h"
#include "symbolize/options.h"

struct search_index *search_index_create(void);
void search_index_destroy(struct search_index *index);

/* Returns the path of the nth file with that build ID, or NULL. The index owns the path. */
const char *search_index_find(struct search_index *index, const struct symbol_options *options,
                              const struct build_id *id, size_t nth);

/* The same for the nth file with that base name. */
const char *search_index_find_name(struct search_index *index, const struct symbol_options *options,
                                   const char *name, size_t nth);
