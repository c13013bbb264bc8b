/*
 * Opens a file for libdw, and makes up for two of its ways: it inflates every section whether it is
 * wanted or not, and slowly; and older versions take a zstd-compressed section for an empty one.
 */
#pragma once

#include "symbolize/elf/elf_file.h"

#include <elfutils/libdw.h>

/* The last serves for inlines too. */
enum dwarf_purpose { DWARF_FOR_FRAMES, DWARF_FOR_INLINES, DWARF_FOR_LINES };

/* Zeroed: closed. One thread at a time may use it. */
struct dwarf_file {
    Dwarf *dwarf;
    Elf *elf; /* a private view, whose section headers are changed */
    VEC(struct out) inflated;
    u64 inflated_size;
};

/* False if there is no sound DWARF. The file needs closing either way. */
bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *source,
                     enum dwarf_purpose purpose);
void dwarf_file_close(struct dwarf_file *file);

/* The inflated contents of .debug_NAME, which last while the DWARF is open; or NULL. */
Elf_Data *dwarf_section_data(Dwarf *dwarf, const char *name);
