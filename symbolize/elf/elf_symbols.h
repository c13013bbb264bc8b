/* Symbols from ELF files, at their ELF addresses. Names live as long as the file is open. */
#pragma once

#include "base/containers/arena.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/elf/symtab.h"

/*
 * Adds the SHT_SYMTAB or SHT_DYNSYM of a file. In a relocatable file, which is a kernel module,
 * only .text has a known place, and addresses count from its start.
 */
void elf_add_symbols(const struct elf_file *file, u32 section_type, struct symtab *symtab);

/* Adds NAME@plt for each stub. `functions`, a finished table, names the targets that are IFUNCs. */
void elf_add_plt_symbols(const struct elf_file *file, const struct symtab *functions,
                         struct symtab *stubs, struct arena *names);

bool elf_is_plt_section(const char *name);
