/* A flamegraph's colours, as 0xRRGGBB. A function's colour depends only on its name and kind. */
#pragma once

#include "profile/analysis/call_tree.h"

struct palette;

/* Returns NULL if no palette has that name. */
const struct palette *palette_from_name(const char *name);
const struct palette *palette_default(void);

/* Whether the palette colours frames by kind, so that a legend makes sense. */
bool palette_shows_kinds(const struct palette *palette);

u32 palette_color(const struct palette *palette, const char *name, enum node_kind kind);

u32 state_color(enum thread_state state, const char *name);

/* The colour of the legend's nth category. The application has a muted colour of its own. */
u32 category_color(size_t nth, bool is_application, const char *function);

/*
 * For a change from -1 to 1: blue for less, red for more. The colour fades to grey as the change or
 * its `certainty`, from 0 to 1, nears 0.
 */
u32 change_color(double change, double certainty);

/* For a ratio scaled to the range -1 to 1: teal for low, orange for high. */
u32 ratio_color(double level);

struct background {
    bool is_set;
    u32 top, bottom;
};

/* Accepts "yellow", "blue", "green", "grey" or "#rrggbb", and returns false for anything else. */
bool background_parse(const char *text, struct background *background);
struct background palette_background(const struct palette *palette);
