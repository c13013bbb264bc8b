/*
 * Lets libdw read the unwind table of one piece of generated code. A JIT_CODE_UNWINDING_INFO record
 * holds the bytes of an .eh_frame section, and libdw takes those only from an ELF file, so a small
 * one is made around them in memory.
 */
#pragma once

#include "base/io/out.h"

#include <elfutils/libdw.h>

/* What a jitdump has for unwinding at one address. */
struct jit_unwind_info {
    struct span eh_frame; /* empty if there is no unwind table */
    u64 code_size, offset_in_code;
    u16 elf_machine; /* 0 if the jitdump does not say */
    bool swap;       /* the bytes are not in the host's order */
};

struct jit_unwind_table {
    u16 elf_machine;
    struct out image;
    Elf *elf;
    Dwarf_CFI *cfi;
};

/*
 * Returns the frame at the address that `info` describes, or NULL if the table does not cover it.
 * The caller frees the frame, and then closes the table even if there was no frame.
 */
Dwarf_Frame *jit_unwind_table_open(struct jit_unwind_table *table,
                                   const struct jit_unwind_info *info);
void jit_unwind_table_close(struct jit_unwind_table *table);
