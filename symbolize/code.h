/*
 * Gives access to an object's machine code, which comes from its ELF file, from a jitdump, or from
 * a copy of the kernel's memory. The object owns the bytes. Where there are none, the result has
 * the cause instead.
 */
#pragma once

#include "base/x86.h"
#include "symbolize/object.h"

struct object_code {
    struct span bytes; /* from the offset to the end of its segment */
    u16 machine;       /* an EM_* value */
    enum cause cause;  /* why `bytes` is empty */
};

/* For an OBJECT_JIT, `jit_load` is the id of the code load that is meant. Thread-safe. */
struct object_code object_code_at(struct object *object, u64 offset, u32 jit_load);

/*
 * Releases the resident pages of the object's file, which otherwise count as this process's memory.
 * Pointers to its code stay valid: the pages come back from the page cache when they are next read.
 */
void object_release_code(struct object *object);

static inline enum x86_width object_code_width(const struct object_code *code)
{
    return code->machine == EM_386 ? X86_32_BIT : X86_64_BIT;
}
