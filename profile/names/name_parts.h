/*
 * Splits a function's name into the part that says which function it is, and the parts that change
 * from one run or build to the next.
 *
 *     name                                      stable                  path      line  column
 *     JS:*parse /ci/7/a.js:10:5                 JS:parse                /ci/7/a.js  10  5
 *     py::parse:/ci/7/a.py                      py::parse:              /ci/7/a.py
 *     A$$Lambda$14/0x00007f2ddc059d50.run()     A$$Lambda.run()                     14
 *     void [App] A::Parse()[OptimizedTier1]     void [App] A::Parse()
 *     memcpy@@GLIBC_2.14                        memcpy
 *     parse.isra.0                              parse
 *
 * JIT tiers, symbol versions, offsets and the suffixes of a compiler's clones are dropped, since
 * they never tell two functions of the source apart. The other parts sometimes do, so they are
 * returned. Any text is a name, so nothing here fails.
 */
#pragma once

#include "base/containers/arena.h"

/* The strings are in the arena that was given. What a name lacks is empty or 0. */
struct name_parts {
    const char *stable;
    const char *path;
    u64 line, column; /* for a class that the JVM generated, `line` is its serial number */
    u64 address;      /* or a hash; unlike a line, it says nothing of the order of functions */
};

struct name_parts split_function_name(const char *name, struct arena *arena);
