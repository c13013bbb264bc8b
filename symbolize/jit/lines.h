/*
 * Reads the source lines of one piece of generated code from its JIT_CODE_DEBUG_INFO record. A
 * malformed record is not an error, and just gives fewer lines or none.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/cursor.h"

/* A line applies from its offset in the code up to the offset of the next line. */
struct jit_line {
    u64 offset;
    const char *file;
    u32 line;
};

struct jit_lines {
    const struct jit_line *items;
    size_t count;
};

/* What the rest of the jitdump says about the code and the runtime that wrote it. */
struct jit_line_source {
    const char *function_name;
    u64 code_size;
    u64 bias; /* the writer has added this to every address */
    bool is_from_v8;
};

/*
 * Reads the body of a record. The lines are allocated in the arena. Their file names point into
 * `body` or into the arena, so both must outlive them.
 */
struct jit_lines jit_lines_read(struct cursor body, const struct jit_line_source *source,
                                struct arena *arena);

/* NULL if the offset comes before the first line. */
const struct jit_line *jit_lines_find(struct jit_lines lines, u64 offset);
