/*
 * Recognizes code that a program has moved to huge pages.
 *
 * A program can copy its own code to anonymous huge pages, and map those where the code was. perf
 * then records anonymous memory, as it does for generated code, but the file's symbols still apply.
 */
#pragma once

#include "symbolize/maps/tasks.h"

/*
 * If this anonymous mapping replaces code of a file, returns the same range as a mapping of that
 * file. Otherwise the result has no owner.
 */
struct mapping remapped_text_find(const struct tasks *tasks, const struct process *process,
                                  struct record_time when, u64 start, u64 size, const char *path);

/*
 * For a process that was already running, perf synthesizes records of its current mappings, in
 * order of address. Returns the anonymous mapping directly below `file` if it holds part of that
 * file's code, or else NULL. The result is valid until the next mapping is added.
 */
const struct mapping *remapped_text_below(const struct tasks *tasks, const struct process *process,
                                          struct record_time when, const struct mapping *file);

static inline bool fills_huge_pages(u64 start, u64 end)
{
    return (start | end) % (2 * MIB) == 0;
}
