/*
 * The names of --names simple, which say only which function of the source it is.
 *
 *     void std::vector<int>::push_back(int&&)      std::vector::push_back
 *     int java.lang.String.indexOf(int)            java.lang.String.indexOf
 *     JS:*parse /srv/a.js:10:5                     JS:parse, at line 10 of /srv/a.js
 *     JS:^ /srv/a.js:12:9                          JS:(anonymous) a.js:12:9
 *
 * A simple name lacks all that name_parts.h takes from a name, and also template arguments, a
 * return type and parameters. Any text is a name, so nothing here fails.
 */
#pragma once

#include "base/containers/arena.h"

/* The strings are in the arena that was given. */
struct simple_name {
    const char *name; /* empty only if the whole name is */
    const char *file; /* where the whole name says that the function is written, or empty */
    u32 line;         /* where it starts, or 0 */
};

struct simple_name simplify_name(const char *name, struct arena *arena);
