/*
 * A program can copy its own code to anonymous huge pages, and map those where the code was. perf
 * then records anonymous memory, as it does for generated code, but the names are still the file's.
 */
#pragma once

#include "symbolize/maps/tasks.h"

/*
 * If this anonymous mapping takes the place of a file's code, gives the same addresses as a mapping
 * of that file. Otherwise the result has no owner.
 */
struct mapping remapped_text_find(const struct tasks *tasks, const struct process *process,
                                  struct record_time when, u64 start, u64 size, const char *path);

/*
 * For a process that was running already, perf lists what is mapped now, in order of address. This
 * gives the anonymous mapping just below a file's, if it is a part of that file's code; else NULL.
 */
const struct mapping *remapped_text_below(const struct tasks *tasks, const struct process *process,
                                          struct record_time when, const struct mapping *file);

static inline bool fills_huge_pages(u64 start, u64 end)
{
    return (start | end) % (2 * MIB) == 0;
}
