/* C++, Rust and D names, by libiberty. Other names pass through as they are. */
#pragma once

#include "base/arena.h"

enum name_style {
    NAMES_SHORT, /* no parameter list, return type or hash */
    NAMES_FULL,
    NAMES_MANGLED,
};

/* Returns `name` itself, or a string in `arena`. A trailing "@plt" is kept. */
const char *demangle(const char *name, enum name_style style, struct arena *arena);
