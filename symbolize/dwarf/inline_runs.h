/*
 * Says which places of a function have the same inlined frames, without naming any. A trace passes
 * the same few functions in millions of stacks, and need count only one place of each kind:
 *
 *     code       ├─ parse ─┼─ next ─┼─ parse ─┼─ emit ─┼─ next ─┤
 *     namesake   a         b        a         c        b
 *
 * A function's DWARF is read when it is first asked about. Wherever that is not plain, there is no
 * answer, and the places must be named one by one.
 */
#pragma once

#include "symbolize/object.h"

struct inline_run {
    u64 namesake; /* the first offset that has the same symbol and inlined functions */
    u64 reach;    /* this holds for so many bytes; 0 if there is no answer */
};

/* Only for an object that has finer names. Any thread may ask. Takes the object's lock. */
struct inline_run object_inline_run(struct object *object, u64 offset);
