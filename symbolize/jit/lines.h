/* The source lines of one piece of generated code, from its JIT_CODE_DEBUG_INFO record. */
#pragma once

#include "base/containers/arena.h"
#include "base/cursor.h"

/* It holds from its offset in the code up to that of the next one. */
struct jit_line {
    u64 offset;
    const char *file;
    u32 line;
};

struct jit_lines {
    const struct jit_line *items;
    size_t count;
};

/* What the rest of the jitdump says of the code and of its writer. */
struct jit_line_source {
    const char *function_name;
    u64 code_size;
    u64 bias; /* the writer has added this to every address */
    bool is_from_v8;
};

/* Reads the body of a record. The names of the files stay in `body`, or are put in the arena. */
struct jit_lines jit_lines_read(struct cursor body, const struct jit_line_source *source,
                                struct arena *arena);

/* NULL if the offset comes before the first line. */
const struct jit_line *jit_lines_find(struct jit_lines lines, u64 offset);
