/* The symbol tables of a binary. They are built once, and cached with its file. */
#pragma once

#include "base/containers/arena.h"
#include "symbolize/elf/elf_file.h"
#include "symbolize/elf/symtab.h"

struct file_symbols {
    struct symtab functions, stubs;
    struct elf_file *embedded; /* from .gnu_debugdata, if there was no other symbol file */
    struct arena names;
};

/*
 * `code` is the binary, and `symbols` the file that has its .symtab. They may be the same file, and
 * either one may be NULL. The result is valid while both stay open.
 */
const struct file_symbols *file_symbols_of(struct elf_file *code, struct elf_file *symbols);
