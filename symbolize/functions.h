/*
 * Where functions begin and end, which is what tells a tail call from a jump. Symbols say so, and
 * where there are none, the unwind tables do.
 */
#pragma once

#include "symbolize/object.h"

struct function_part {
    const char *symbol; /* or NULL */
    u64 identity;       /* the same for a function and the parts split off it; 0 if not known */
    bool is_offshoot;   /* such a part, or what follows a label */
    bool starts_here;   /* the offset is the first of the function, or of that part */
    bool starts_program;
    u64 reach;    /* all but the last two flags hold for this many bytes from the offset */
    u64 namesake; /* one offset that stands for all with this symbol, or with none */
};

/* Any thread may ask. */
struct function_part object_function_at(struct object *object, u64 offset, u32 jit_load);
