/*
 * Parses /proc/kallsyms, a copy of it, or a System.map. Each line is "ADDRESS TYPE NAME [MODULE]".
 * Lines of any other form are skipped, and the number of the first is kept.
 */
#pragma once

#include "base/io/out.h"
#include "symbolize/elf/symtab.h"

#include <sys/stat.h>

#define KALLSYMS_LIMIT (256 * MIB)

struct module_symbol {
    const char *module; /* with its brackets, as in "[ext4]" */
    struct symbol symbol;
};

struct kallsyms {
    struct out text; /* the file's contents, into which the names point */
    struct symtab core;
    VEC(struct module_symbol) modules;
    VEC(u64) section_ends; /* _etext and _edata, at one of which perf ends the kernel's mapping */
    bool restricted;       /* it lists symbols, but every address is hidden as 0 */
    size_t first_bad_line; /* or 0 */

    struct stat status; /* of its file */
    u64 opened;         /* when the file was opened, by file_clock_now() */
};

/*
 * Always returns a list, which the caller destroys. If the path cannot be read, the list is empty
 * and `failure` is an errno. `may_be_stream` allows a path that is not a regular file.
 */
struct kallsyms *kallsyms_read(const char *path, bool may_be_stream, int *failure);
void kallsyms_destroy(struct kallsyms *kallsyms);
