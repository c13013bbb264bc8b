/*
 * Keeps functions' colours from one graph to the next, as "NAME->rgb(R,G,B)" lines in palette.map.
 */
#pragma once

#include "base/containers/interner.h"
#include "base/io/out.h"

/* A zeroed struct is empty and ready for use. */
struct palette_map {
    struct interner names;
    VEC(u32) colors;
};

void palette_map_deinit(struct palette_map *map);

/* Returns the number of the first malformed line, or 0 if there is none. Modifies `text`. */
size_t palette_map_parse(struct palette_map *map, struct out *text);
void palette_map_write(const struct palette_map *map, struct out *out);

/* Returns the colour stored for `name`. If there is none, stores `color` and returns that. */
u32 palette_map_intern(struct palette_map *map, const char *name, u32 color);
