/* The ELF files beneath the --search directories. Made on first use; thread-safe. */
#pragma once

#include "base/build_id.h"
#include "symbolize/options.h"

struct search_index *search_index_create(void);
void search_index_destroy(struct search_index *index);

/* The path of the nth file with that id, or NULL. It lives as long as the index. */
const char *search_index_find(struct search_index *index, const struct symbol_options *options,
                              const struct build_id *id, size_t nth);

/* Likewise by the last part of its path. */
const char *search_index_find_name(struct search_index *index, const struct symbol_options *options,
                                   const char *name, size_t nth);
