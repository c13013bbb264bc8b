/*
 * Keeps functions' colours from one graph to the next, as "NAME->rgb(R,G,B)" lines in palette.map.
 */
#pragma once

#include "base/containers/interner.h"
#include "base/io/out.h"

/* A zeroed struct is empty and ready for use. */
struct color_memory {
    struct interner names;
    VEC(u32) colors;
};

void color_memory_deinit(struct color_memory *memory);

/* Returns the number of the first malformed line, or 0 if there is none. Modifies `text`. */
size_t color_memory_parse(struct color_memory *memory, struct out *text);
void color_memory_write(const struct color_memory *memory, struct out *out);

/* Returns the colour stored for `name`. If there is none, stores `color` and returns that. */
u32 color_memory_recall(struct color_memory *memory, const char *name, u32 color);
