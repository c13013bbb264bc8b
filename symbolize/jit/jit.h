/*
 * The names of one process's generated code: from its jitdump file, and from its perf map. The
 * symbolizer owns it, and the process's objects share it. A file that is missing or corrupt is no
 * failure, and is noted on the object that asked for a name.
 */
#pragma once

#include "symbolize/jit/unwind.h"
#include "symbolize/lookup.h"
#include "symbolize/maps/tasks.h"
#include "symbolize/object.h"

struct jit_search;

/* Borrows all three arguments. */
struct jit_code *jit_code_create(const struct symbol_env *env, struct jit_search *search,
                                 const struct process *process);
void jit_code_destroy(struct jit_code *jit);

/* Notes an anonymous executable mapping. A file that has no code in any is another process's. */
void jit_code_add_memory(struct jit_code *jit, u64 start, u64 size);

/* Whether a mapping of that name is plain memory, so that any code in it was generated. */
bool jit_is_anonymous_path(const char *path);

/* A process announces its jitdump file by mapping it. */
bool jit_is_dump_path(const char *path);
void jit_code_set_dump(struct jit_code *jit, const char *path);

/* Reads what has been added to the dump. No other thread may be using `jit`. */
void jit_code_catch_up(struct jit_code *jit);

/* Whether what an address means depends on when it was sampled. */
bool jit_code_is_timed(const struct jit_code *jit);

/* A number for the piece of code that was at the address at that time, or 0. */
u32 jit_code_load_at(const struct jit_code *jit, u64 runtime_addr, u64 time);

/*
 * The same for a trace, whose only clock is the CPU's; `tsc` is 0 if it has none. `is_passing` says
 * that the answer depended on it.
 */
u32 jit_code_load_in_trace(const struct jit_code *jit, u64 runtime_addr, u64 tsc, bool *is_passing);

/* Where that piece begins, and all its bytes; none if the dump lacks them. */
struct span jit_code_bytes(struct jit_code *jit, u32 load, u64 *start);

u16 jit_code_machine(const struct jit_code *jit);

/* If `load` is 0, there is an answer only where the address has never held other code. */
struct jit_unwind_info jit_code_unwind_info(struct jit_code *jit, u64 runtime_addr, u32 load);

/* The name of that piece, or else of the address at all times. The object's lock must be held. */
const char *jit_name(struct object *object, u64 runtime_addr, u32 load, enum cause *why_not);

/* Adds its file and line to a place that jit_name() has named. The object's lock must be held. */
void jit_add_line(struct object *object, struct place *place);
