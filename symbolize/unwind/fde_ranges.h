/*
 * The address ranges of the functions in an object's .eh_frame, which stripping leaves in place.
 * Each has a frame description entry (FDE). The object keeps the list, and nothing here fails.
 */
#pragma once

#include "symbolize/object.h"

/* A function, or the code between two functions. The addresses are ELF virtual addresses. */
struct fde_range {
    u64 start, end;
    bool is_covered; /* by an FDE. If not, `start` is that of the function before, or 0. */
};

/*
 * The range that contains an address. The object must have a file of code. Thread-safe, but it may
 * take the object's lock.
 */
struct fde_range object_fde_range(struct object *object, u64 elf_vaddr);
