/*
 * Opens an ELF file for libdw, and decompresses the sections that are needed. Left to itself, libdw
 * slowly decompresses every section, needed or not, and older versions treat a zstd-compressed
 * section as empty.
 */
#pragma once

#include "base/cursor.h"
#include "symbolize/elf/elf_file.h"

#include <elfutils/libdw.h>

/* Which sections are needed. DWARF_FOR_LINES includes those of DWARF_FOR_INLINES. */
enum dwarf_purpose { DWARF_FOR_FRAMES, DWARF_FOR_INLINES, DWARF_FOR_LINES };

/* Owns the libdw handle and the decompressed sections. A zeroed one is closed. Not thread-safe. */
struct dwarf_file {
    Dwarf *dwarf;
    Elf *elf; /* a private view, whose section headers are changed */
    VEC(struct out) inflated;
    u64 inflated_size;
    bool cannot_map; /* if opening fails, this is the cause rather than corruption */
};

/* Returns false if the DWARF is missing or corrupt. The caller closes `file` in either case. */
bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *source,
                     enum dwarf_purpose purpose);
void dwarf_file_close(struct dwarf_file *file);

/* Returns the decompressed contents of .debug_NAME, or NULL. The open DWARF owns them. */
Elf_Data *dwarf_section_data(Dwarf *dwarf, const char *name);

/* The same in the file's byte order. It is empty if there is no such section. */
struct cursor dwarf_section_cursor(Dwarf *dwarf, const char *name);
