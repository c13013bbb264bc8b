/* C++, Rust and D names, by libiberty. Other names pass through as they are. */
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

/* A C++ function as it stands before the name of something local to it: "f(int) const". */
bool demangle_as_scope(struct out *out, const char *name);

/* Writes a name from GCC's DWARF with its integer types as demangled: "long" for "long int". */
void respell_as_demangled(struct out *out, const char *name);
