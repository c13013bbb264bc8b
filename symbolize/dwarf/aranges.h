/*
 * Reads .debug_aranges, which lists the addresses of each compilation unit. That is several times
 * as fast as asking the units, since libdw must first parse the abbreviations of each.
 *
 * Not every compiler writes the section, so it may list only some of a file's units. libdw's own
 * reader does not tell which. A list that is malformed is left out, and nothing here fails.
 */
#pragma once

#include "base/containers/table.h"
#include "base/cursor.h"

/* What is left of the list of one unit. */
struct arange_list {
    u64 unit_offset; /* in .debug_info */
    struct cursor entries;
    u8 address_size;
};

typedef TABLE(struct arange_list) arange_lists;

/* The lists borrow from the section. The caller frees the table. */
arange_lists aranges_read(struct cursor section);

/* Returns false at the end of the list. */
bool aranges_next(struct arange_list *list, u64 *start, u64 *end);
