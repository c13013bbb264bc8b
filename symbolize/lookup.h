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
    return (struct naming_options){
        .style = options->names, .inlines = options->inlines, .lines = options->lines};
}

struct function_name {
    const char *shown;
    const char *linkage; /* the mangled name, as the linker knows it */
};

struct source_frame {
    struct function_name name;
    const char *file; /* NULL if it is not known */
    u32 line, first_line;
};

struct address_lookup {
    /* The input, which the caller sets. */
    u64 offset; /* for a return address, the offset minus 1, which lies within the call */
    bool is_return;
    u32 jit_load;

    /* The result. The object owns what it points to. */
    u64 address;      /* as the object's symbol table has it, or else the offset */
    enum cause cause; /* why frames[0] has no name, or only that of its FDE */
    /* The real function first; each later one is inlined in the one before. */
    struct source_frame *frames;
    u32 frame_count; /* at least 1 */
};
