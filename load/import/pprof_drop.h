/*
 * A pprof profile can ask that some functions, such as an allocator's, be cut from its stacks along
 * with all that they call. Its drop_frames matches their names, and its keep_frames the exceptions.
 */
#pragma once

#include "parser/pprof/pprof.h"

struct pprof_drop {
    bool *is_dropped; /* by the index of a function in the file; NULL if none is */
};

/* Returns false, and drops nothing, if an expression cannot be used. Needs deinit either way. */
bool pprof_drop_init(struct pprof_drop *drop, const struct pprof_file *file);
void pprof_drop_deinit(struct pprof_drop *drop);

/* How many of a location's lines, from the innermost, are a dropped function or inlined in one. */
size_t pprof_drop_count_lines(const struct pprof_drop *drop, const struct pprof_file *file,
                              const Pprof__Location *location);
