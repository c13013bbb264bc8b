/*
 * The input and the result of naming one address. symbolize/naming fills in the result from the
 * symbol table, and the readers of DWARF and of jitdumps add to it.
 */
#pragma once

#include "base/cause.h"
#include "symbolize/options.h"

/* How much to find out about each address. One recording can be named with several of these. */
struct naming_options {
    enum demangle_style style;
    bool inlines, lines;
};

static inline struct naming_options naming_options_from(const struct symbol_options *options)
{
    return (struct naming_options){.style = options->names, .inlines = options->inlines, .lines = options->lines};
}

struct function_name {
    const char *shown;
    const char *linkage; /* as the linker knows it */
};

struct source_frame {
    struct function_name name;
    const char *file; /* NULL if it is not known */
    u32 line, first_line;
};

struct place {
    /* The question. */
    u64 offset; /* for a return address, one less than it */
    bool is_return;
    u32 jit_load;

    /* The answer, which lives as long as the object. */
    u64 address;                 /* as the object's own symbols have it; else the offset */
    enum cause cause;            /* why frames[0] has no name */
    struct source_frame *frames; /* the real function, then those inlined, each into the last */
    u32 frame_count;             /* at least 1 */
};
