/*
 * The names of a unit's source files, by the index that its line table and its DIEs use.
 *
 * libdw gives them only after it has run the unit's whole line program and sorted the rows, which
 * takes longer than all the rest of naming. So we read them from the header of the line table, and
 * spell them as libdw does. libdw is still asked about a header that has an unusual form.
 */
#pragma once

#include "base/containers/arena.h"
#include "symbolize/dwarf/lines.h"

/* A zeroed table is ready for file_table_start(). It borrows from the open DWARF. */
struct file_table {
    Dwarf_Die *unit;
    bool is_read;
    VEC(const char *) directories;
    VEC(struct listed_file) files;

    Dwarf *dwarf; /* whose sections these are */
    struct cursor line_section, strings, line_strings;
    struct arena paths;
};

/* Moves to another unit, whose DIE must stay in place. Nothing is read until a name is needed. */
void file_table_start(struct file_table *table, Dwarf_Die *unit);

/* Returns NULL if there is no such file. The path is valid until file_table_deinit(). */
const char *file_table_path(struct file_table *table, u64 index);

void file_table_deinit(struct file_table *table);
