/* Demangles C++, Rust and D names with libiberty. Other names pass through unchanged. */
#pragma once

#include "base/containers/arena.h"
#include "base/io/out.h"

enum demangle_style {
    NAMES_SHORT, /* no parameter list, return type or hash */
    NAMES_FULL,
    NAMES_MANGLED,
};

/* Returns `name` itself, or a string in `arena`. A trailing "@plt" is kept. */
const char *demangle(const char *name, enum demangle_style style, struct arena *arena);

/*
 * Writes a C++ function as it appears in the name of something local to it, such as "f(int) const".
 * Returns false, and writes nothing, if the name cannot be demangled.
 */
bool demangle_as_scope(struct out *out, const char *name);

/*
 * Copies a name from GCC's DWARF, and spells integer types as the demangler does: "long" for "long
 * int".
 */
void respell_as_demangled(struct out *out, const char *name);
