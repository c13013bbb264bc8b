/*
 * Disassembles whole functions of one object, for x86 and arm64. Each instruction gets its frames
 * and lines, and a direct branch gets the name of its target.
 *
 * Add the functions, and then call disassembly_finish() once, so that the DWARF is read only once.
 * The object owns the names, and must outlive the disassembly. No call fails: a function whose code
 * cannot be read has a fault instead of instructions.
 */
#pragma once

#include "symbolize/code.h"
#include "symbolize/lookup.h"

struct disassembled_function {
    struct file_range range;
    u32 jit_load;
    struct object_code code; /* just that of the range */
    size_t first, count;     /* its range in `instructions` */
    const char *fault;       /* what is lacking and how to get it, as static text; or NULL */
};

struct disassembled_instruction {
    const struct address_lookup *place; /* its offset, address and frames */
    u32 length;
    const char *text;
    bool may_call;
    bool has_target; /* it is a direct branch or call */
    u64 target_address;
    const char *target_name; /* of the function there or in the GOT slot that it reads; or NULL */
    u64 target_offset;       /* from the start of that function */
};

struct disassembly {
    struct object *object;
    VEC(struct disassembled_function) functions;
    VEC(struct disassembled_instruction) instructions;
    VEC(struct address_lookup) places;
    struct arena arena;
};

void disassembly_init(struct disassembly *disassembly, struct object *object);
void disassembly_deinit(struct disassembly *disassembly);

/*
 * Adds the function that holds an offset, unless it has been added already. Offsets must be
 * given in rising order for each `jit_load`. Returns its index in `functions`.
 */
u32 disassembly_add_function(struct disassembly *disassembly, u64 offset, u32 jit_load);

void disassembly_finish(struct disassembly *disassembly, struct naming_options options);

struct listed_call {
    u64 end_offset;     /* where it returns to */
    const char *symbol; /* of a direct call's target, or NULL */
};

typedef VEC(struct listed_call) listed_calls;

/*
 * Lists just the calls of the function that holds an offset in an ELF file. The list is empty if
 * the code cannot be read, and the caller frees it. Thread-safe.
 */
listed_calls object_list_calls(struct object *object, u64 offset);
