/* The colours of earlier graphs, kept as lines of "NAME->rgb(R,G,B)" in a palette.map. */
#pragma once

#include "base/containers/interner.h"
#include "base/io/out.h"

/* Zeroed: empty. */
struct color_memory {
    struct interner names;
    VEC(u32) colors;
};

void color_memory_deinit(struct color_memory *memory);

/* Returns the number of the first line that is something else, or 0. Cuts up the text. */
size_t color_memory_parse(struct color_memory *memory, struct out *text);
void color_memory_write(const struct color_memory *memory, struct out *out);

/* The colour that the name had before; otherwise `color`, which it keeps from now on. */
u32 color_memory_recall(struct color_memory *memory, const char *name, u32 color);
