/*
 * Finds which addresses of a function have the same inlined frames, without naming any. A trace
 * passes through the same few functions in millions of stacks, and so can count all such addresses
 * under one canonical offset. A run is a range of consecutive addresses that share one:
 *
 *     code               ├─ parse ─┼─ next ─┼─ parse ─┼─ emit ─┼─ next ─┤
 *     canonical offset   a         b        a         c        b
 *
 * A function's DWARF is read on first use, and the object keeps the result. Where the DWARF is
 * missing or ambiguous there is no answer, and the caller must name each address separately.
 */
#pragma once

#include "symbolize/object.h"

struct inline_run {
    u64 canonical_offset; /* the first offset that has the same symbol and inlined functions */
    u64 valid_size; /* the bytes from the offset to the end of the run; 0 if there is no answer */
};

/* Only for an object for which object_uses_dwarf() is true. Takes the object's lock. */
struct inline_run object_inline_run(struct object *object, u64 offset);
