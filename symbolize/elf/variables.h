/* The global and static variables of an ELF file, at their ELF addresses. */
#pragma once

#include "symbolize/elf/elf_file.h"
#include "symbolize/elf/symtab.h"

/* Adds those of .symtab and of .dynsym. Their names live as long as the file is open. */
void elf_add_variables(const struct elf_file *file, struct symtab *symtab);
