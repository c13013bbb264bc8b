/* A flamegraph's colours, as 0xRRGGBB. A function's depends only on its name and its kind. */
#pragma once

#include "profile/analysis/call_tree.h"

struct palette;

/* NULL if there is none of that name. */
const struct palette *palette_named(const char *name);
const struct palette *palette_default(void);

/* Whether its colours tell kinds of frame apart, as a legend can explain. */
bool palette_shows_kinds(const struct palette *palette);

u32 palette_color(const struct palette *palette, const char *name, enum node_kind kind);

/* For the category that comes nth in a legend. The application has a quiet colour of its own. */
u32 category_color(size_t nth, bool is_application, const char *function);

/* For a change from -1 to 1: blue for less, red for more. */
u32 change_color(double change);

/* For a ratio from -1, the lowest, to 1: teal for low, orange for high. */
u32 ratio_color(double level);

struct background {
    bool is_set;
    u32 top, bottom;
};

/* Takes "yellow", "blue", "green", "grey" or "#rrggbb". */
bool background_parse(const char *text, struct background *background);
struct background palette_background(const struct palette *palette);
