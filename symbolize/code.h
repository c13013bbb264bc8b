/* The bytes of an object's code: from its file, a jitdump, or a copy of the kernel's memory. */
#pragma once

#include "base/x86.h"
#include "symbolize/object.h"

struct object_code {
    struct span bytes; /* from the offset to the end of its segment; they last as the object does */
    u16 machine;       /* as ELF numbers them */
    enum cause cause;  /* why there are none */
};

/* `jit_load` says which piece of generated code is meant. Any thread may ask. */
struct object_code object_code_at(struct object *object, u64 offset, u32 jit_load);

/*
 * Unmaps the pages of its file that have been read, which otherwise count as this process's memory.
 * Its bytes stay valid, and come back from the page cache when they are next read.
 */
void object_release_code(struct object *object);

static inline enum x86_width object_code_width(const struct object_code *code)
{
    return code->machine == EM_386 ? X86_32_BIT : X86_64_BIT;
}
