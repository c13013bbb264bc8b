/*
 * Parses what `perf script` prints for one frame, and the line of -F +srcline that may follow:
 *
 *     11d4 work+0x24 (/opt/app)
 *       work.c:6
 *
 * The results point into the line. A function returns false if the text is something else.
 */
#pragma once

#include "parser/perf_script/words.h"

struct frame_line {
    u64 address;
    struct slice symbol; /* without its offset; empty if perf did not know or print it */
    struct slice object; /* likewise */
    bool has_symbol_field, has_object_field;
    bool is_inlined;
};

/*
 * A symbol may itself end in parentheses. `expects_object` says that they are an object even if
 * they do not look like a path.
 */
bool frame_line_parse(struct frame_line *frame, struct slice text, bool expects_object);

struct source_line {
    struct slice file; /* empty if perf found no line */
    u32 line;
    bool is_inlined; /* with source lines, perf prints the frame's mark here */
};

bool source_line_parse(struct source_line *source, struct slice text);

/* Whether the line has only fields that we do not use: registers, branches, code and the like. */
bool is_line_of_unused_fields(struct slice line);

/* Whether it has only a physical address or page sizes, which can also pass for a thread. */
bool is_line_of_memory_fields(struct slice line);
