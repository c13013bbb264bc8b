/*
 * Gives the names, bytes and unwind tables of one process's generated code, from its jitdump or its
 * perf map. A "load" is one piece of code in a jitdump, identified by a number from 1; 0 means
 * none.
 *
 * The symbolizer owns each struct jit_code, and the process's objects share it. No call fails. A
 * file that is missing or corrupt is logged on the object that first asks for a name.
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

/*
 * Adds an anonymous executable mapping. A file with no code in any of these is another process's.
 */
void jit_code_add_memory(struct jit_code *jit, u64 start, u64 size);

/* Whether a mapping with this name is anonymous memory, so that any code in it was generated. */
bool jit_is_anonymous_path(const char *path);

/* A process announces its jitdump file by mapping it. */
bool jit_is_dump_path(const char *path);
void jit_code_set_dump(struct jit_code *jit, const char *path);

/* Reads what has been added to the dump. No other thread may be using `jit`. */
void jit_code_catch_up(struct jit_code *jit);

/*
 * Whether the jitdump's times are on the recording's clock, so that jit_code_load_at() can be used.
 */
bool jit_code_is_timed(const struct jit_code *jit);

/* Returns the load that was at the address at that time, or 0. */
u32 jit_code_load_at(const struct jit_code *jit, u64 runtime_addr, u64 time);

/*
 * The same for a hardware trace, whose only clock is the TSC; `tsc` is 0 if it has none. Sets
 * `is_time_dependent` if the address was reused, so that the answer holds only for that time.
 */
u32 jit_code_load_in_trace(const struct jit_code *jit, u64 runtime_addr, u64 tsc,
                           bool *is_time_dependent);

/* Returns all the code of a load, and sets its runtime address. Empty if the jitdump lacks it. */
struct span jit_code_bytes(struct jit_code *jit, u32 load, u64 *start);

u16 jit_code_machine(const struct jit_code *jit);

/* If `load` is 0, there is an answer only where the address has never held other code. */
struct jit_unwind_info jit_code_unwind_info(struct jit_code *jit, u64 runtime_addr, u32 load);

/*
 * Returns the name of the load or, if `load` is 0, the only name that the address has had.
 * Otherwise returns NULL and sets `why_not`. The object's lock must be held.
 */
const char *jit_name(struct object *object, u64 runtime_addr, u32 load, enum cause *why_not);

/* Adds the file and line to a lookup that jit_name() has named. The object's lock must be held. */
void jit_add_line(struct object *object, struct address_lookup *lookup);
