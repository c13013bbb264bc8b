/* The symbol tables of a binary, which are built once and then stay with its file. */
#pragma once

#include "base/containers/arena.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/elf/symtab.h"

struct file_symbols {
    struct symtab functions, stubs;
    struct elf_file *embedded; /* the symbol file within the binary, if it had to serve */
    struct arena names;
};

/* One of the files may be NULL, and they may be the same. The result lasts while both are held. */
const struct file_symbols *file_symbols_of(struct elf_file *code, struct elf_file *symbols);
