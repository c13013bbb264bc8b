/* The text of /proc/kallsyms, or of a copy of it or a System.map: "ADDRESS TYPE NAME [MODULE]". */
#pragma once

#include "base/io/out.h"
#include "symbolize/elf/symtab.h"

#include <sys/stat.h>

#define KALLSYMS_LIMIT (256 * MIB)

struct module_symbol {
    const char *module; /* in its brackets */
    struct symbol symbol;
};

struct kallsyms {
    struct out text; /* holds the names */
    struct symtab core;
    VEC(struct module_symbol) modules;
    VEC(u64) section_ends; /* _etext and _edata, at one of which perf ends the kernel's mapping */
    bool restricted;       /* it lists symbols, and every address is 0 */
    size_t first_bad_line; /* or 0 */

    struct stat status; /* of its file */
    u64 opened;         /* by file_clock_now() */
};

/* Gives an empty list and sets `failure` to an errno if the path cannot be read. */
struct kallsyms *kallsyms_read(const char *path, bool may_be_stream, int *failure);
void kallsyms_destroy(struct kallsyms *kallsyms);
