/* Symbols from ELF files, at their ELF addresses. Names live as long as the file is open. */
#pragma once

#include "base/containers/arena.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/elf/symtab.h"

/*
 * Adds the symbols of a file's SHT_SYMTAB or SHT_DYNSYM section. For a relocatable file, such as a
 * kernel module, only the symbols of .text are added, at their offsets in that section.
 */
void elf_add_symbols(const struct elf_file *file, u32 section_type, struct symtab *symtab);

/*
 * Adds NAME@plt to `stubs` for each PLT stub, with the names allocated in `names`. `functions` must
 * be a finished table; it names the targets that are IFUNCs.
 */
void elf_add_plt_symbols(const struct elf_file *file, const struct symtab *functions,
                         struct symtab *stubs, struct arena *names);

bool elf_is_plt_section(const char *name);
