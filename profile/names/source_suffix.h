/*
 * Runtimes and profilers end a function's name with where it is written:
 *
 *     JS:*f /a/b.js:1:2     py::f:/a/b.py     f (b.py:12)     f - /a/b.rb:12
 *
 * This module finds that part, and the tag that the runtime puts first. Nothing here fails.
 */
#pragma once

#include "base/base.h"

#define PYTHON_TAG "py::"

/* Offsets into the name. What the name does not say is 0. */
struct source_suffix {
    size_t path, path_end;
    size_t end; /* of the line and column */
    u64 line, column;
};

/* Returns false if the name says nothing of its source. */
bool find_source_suffix(const char *name, struct source_suffix *suffix);

/* The size of V8's tag and its mark for the tier, such as "JS:*" or "LazyCompile:~"; or 0. */
size_t v8_tag_size(const char *name);
